cmake_minimum_required(VERSION 3.25)
project(spotweld VERSION 0.1.0 LANGUAGES C CXX)

option(SPOTWELD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPOTWELD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SPOTWELD_BENCH "Build the library that bench/run times" ${PROJECT_IS_TOP_LEVEL})
option(SPOTWELD_PYTHON "Build the Python package, for an interpreter that has nanobind" OFF)
option(SPOTWELD_DUCKDB "Build the DuckDB extension, whose headers pip fetches" OFF)
set(SPOTWELD_ARROW "" CACHE PATH "Where Arrow, Acero and Gandiva are installed, for the example that uses them")
option(SPOTWELD_WERROR "Treat warnings as errors" OFF)
set(SPOTWELD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

# The layers, each of which uses only those before it. The tests link these objects, because the shared
# library hides all but the public interface.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.cpp compiler/*.cpp runtime/*.cpp bindings/cpp/*.cpp bindings/c/*.cpp)
set(public_folders ir/include runtime/include bindings/cpp/include bindings/c/include)
list(TRANSFORM public_folders PREPEND ${PROJECT_SOURCE_DIR}/)

add_library(spotweld_objects OBJECT ${sources})
target_include_directories(spotweld_objects PUBLIC ${PROJECT_SOURCE_DIR} ${public_folders})
target_compile_definitions(spotweld_objects PRIVATE SPOTWELD_VERSION="${PROJECT_VERSION}")
target_link_libraries(spotweld_objects PUBLIC spotweld_dependencies Boost::headers)
precompile_if_sanitized(spotweld_objects)

add_library(spotweld SHARED)
add_library(spotweld::spotweld ALIAS spotweld)
target_compile_features(spotweld PUBLIC cxx_std_20)
target_include_directories(spotweld PUBLIC "$<BUILD_INTERFACE:${public_folders}>")
target_link_libraries(spotweld PUBLIC Boost::headers PRIVATE $<BUILD_INTERFACE:spotweld_objects>)
# A host may have an LLVM of its own, so ours stays out of the symbol table.
target_link_options(spotweld PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(spotweld PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
# A wheel has no links, so there each name would be a copy.
if(SKBUILD)
  set(name_links NAMELINK_SKIP)
else()
  set_target_properties(spotweld PROPERTIES VERSION ${PROJECT_VERSION})
endif()

include(cmake/install.cmake)
add_subdirectory(bindings/cli)

if(SPOTWELD_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(SPOTWELD_DUCKDB)
  add_subdirectory(bindings/duckdb)
endif()
if(SPOTWELD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SPOTWELD_BENCH)
  add_subdirectory(bench)
endif()
if(SPOTWELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
