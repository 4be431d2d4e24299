find_package(GTest REQUIRED)

add_subdirectory(support/standin)
include(manual/snippets.cmake)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp differential/*.cpp fuzz/*.cpp support/*.cpp)
list(REMOVE_DUPLICATES test_sources)
list(FILTER test_sources EXCLUDE REGEX /tests/support/standin/[^/]*$)
add_executable(spotweld_tests ${test_sources})
target_link_libraries(spotweld_tests PRIVATE spotweld_objects spotweld_io_objects GTest::gmock_main)
target_compile_definitions(spotweld_tests PRIVATE SPOTWELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
file(GLOB manual_sources CONFIGURE_DEPENDS manual/*.cpp)
set_source_files_properties(${manual_sources} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/include)
add_dependencies(spotweld_tests spotweld_standin)
set_source_files_properties(support/gpu.cpp PROPERTIES COMPILE_DEFINITIONS
                            SPOTWELD_STANDIN="$<TARGET_FILE:spotweld_standin>")
set_source_files_properties(support/standin_kernels_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            SPOTWELD_SANITIZE="${SPOTWELD_SANITIZE}")
# Tests spend their time in the library, and take far longer to optimise than to run.
target_compile_options(spotweld_tests PRIVATE -O0)
compile_by_folder(spotweld_tests)
add_test(NAME spotweld_tests COMMAND spotweld_tests)

# Spotweld as a guest in a process whose allocations and locks are watched.
file(GLOB guest_sources CONFIGURE_DEPENDS guest/*.cpp)
add_executable(spotweld_guest_tests ${guest_sources} support/files.cpp support/no_disk_cache.cpp)
target_include_directories(spotweld_guest_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spotweld_guest_tests PRIVATE spotweld::spotweld GTest::gmock_main ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_compile_definitions(spotweld_guest_tests PRIVATE SPOTWELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(spotweld_guest_tests PRIVATE -O0)
compile_by_folder(spotweld_guest_tests)
add_test(NAME spotweld_guest_tests COMMAND spotweld_guest_tests)

if(SPOTWELD_SANITIZE MATCHES fuzzer-no-link)
  add_executable(spotweld_fuzz fuzz/arrow_input.cpp fuzz/entry.cpp fuzz/targets.cpp support/files.cpp)
  target_link_libraries(spotweld_fuzz PRIVATE spotweld_objects spotweld_io_objects)
  target_link_options(spotweld_fuzz PRIVATE -fsanitize=fuzzer)
  target_compile_definitions(spotweld_fuzz PRIVATE SPOTWELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

# pytest finds these beside the command.
foreach(driver IN ITEMS signatures matrices zarr)
  add_executable(spotweld_${driver} cli/${driver}.cpp)
  target_link_libraries(spotweld_${driver} PRIVATE spotweld::spotweld nlohmann_json::nlohmann_json)
  target_compile_options(spotweld_${driver} PRIVATE -O0)
  set_target_properties(spotweld_${driver} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endforeach()
