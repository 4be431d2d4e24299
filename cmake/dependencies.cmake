# Finds what the library is built on, and gathers it in the target spotweld_dependencies.

file(GLOB llvm_hints /usr/lib/llvm-19 /usr/lib/llvm-2[0-9])
find_package(LLVM REQUIRED CONFIG HINTS ${llvm_hints})
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Spotweld needs LLVM 19 or newer, and found ${LLVM_VERSION} in ${LLVM_DIR}")
endif()
llvm_map_components_to_libnames(llvm_libraries orcjit native passes)

find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(blosc REQUIRED IMPORTED_TARGET blosc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(simdjson REQUIRED simdjson)

add_library(spotweld_dependencies INTERFACE)
target_include_directories(spotweld_dependencies SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(
  spotweld_dependencies
  INTERFACE ${llvm_libraries} fmt::fmt TBB::tbb ZLIB::ZLIB FastFloat::fast_float nlohmann_json::nlohmann_json
            PkgConfig::sleef PkgConfig::libzip PkgConfig::zstd PkgConfig::blosc PkgConfig::xxhash
            ${simdjson_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
