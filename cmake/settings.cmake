# How every target of this project is compiled and linked.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The hot loops are generated at run time, so -O3 would only slow the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The interpreter and the seeded tables round each step, as generated code does.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
if(SPOTWELD_WERROR)
  add_compile_options(-Werror)
endif()
if(SPOTWELD_SANITIZE)
  add_compile_options(-fsanitize=${SPOTWELD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SPOTWELD_SANITIZE})
endif()

# Code that is cached on disk is keyed by this.
add_link_options(LINKER:--build-id)

find_program(SPOTWELD_CCACHE ccache)
if(SPOTWELD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${SPOTWELD_CCACHE})
endif()

# GNU ld takes several times as long over LLVM's archives, and Debian 12's mold spins for ever on some inputs.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld SPOTWELD_HAS_LLD)
if(SPOTWELD_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()

# Compiles the C++ sources in each folder of a target as one unit, so that the folder's headers are read, and their
# templates made, once. Names that are private to a file must therefore differ within a folder.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SPOTWELD_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
