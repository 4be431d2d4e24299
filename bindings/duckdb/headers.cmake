# Sets SPOTWELD_DUCKDB_HEADERS, unless it is given. pip fetches DuckDB's own source package, once for each
# user, and two headers are taken from it.

set(SPOTWELD_DUCKDB_HEADERS "" CACHE PATH "A folder with duckdb.h and duckdb_extension.h, of DuckDB 1.2.0")
if(SPOTWELD_DUCKDB_HEADERS)
  return()
endif()

set(package duckdb-1.2.0)
set(package_sha256 a5ce81828e6d1c3f06836d3bda38eef8355765f08ad5ce239abd6f56934dd1f8)
set(inner ${package}/duckdb_build/src/include)

set(downloads ${PROJECT_BINARY_DIR})
if(IS_ABSOLUTE "$ENV{XDG_CACHE_HOME}")
  set(downloads $ENV{XDG_CACHE_HOME}/spotweld)
elseif(IS_ABSOLUTE "$ENV{HOME}")
  set(downloads $ENV{HOME}/.cache/spotweld)
endif()
set(SPOTWELD_DUCKDB_HEADERS ${downloads}/${inner})
if(EXISTS ${SPOTWELD_DUCKDB_HEADERS}/duckdb.h AND EXISTS ${SPOTWELD_DUCKDB_HEADERS}/duckdb_extension.h)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
message(NOTICE "Fetching DuckDB's headers with pip")
execute_process(COMMAND ${Python_EXECUTABLE} -m pip download --quiet --disable-pip-version-check --no-deps
                        --no-binary duckdb --dest ${downloads} duckdb==1.2.0 RESULT_VARIABLE failure)
if(failure)
  message(FATAL_ERROR "pip did not give ${package}.tar.gz. Set SPOTWELD_DUCKDB_HEADERS, or SPOTWELD_DUCKDB=OFF.")
endif()
file(SHA256 ${downloads}/${package}.tar.gz found_sha256)
if(NOT found_sha256 STREQUAL package_sha256)
  message(FATAL_ERROR "${downloads}/${package}.tar.gz has the SHA-256 ${found_sha256}, not ${package_sha256}")
endif()
file(ARCHIVE_EXTRACT INPUT ${downloads}/${package}.tar.gz DESTINATION ${downloads}
     PATTERNS ${inner}/duckdb.h ${inner}/duckdb_extension.h)
file(REMOVE ${downloads}/${package}.tar.gz)
