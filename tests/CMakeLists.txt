find_package(GTest REQUIRED)

add_subdirectory(support/standin)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp differential/*.cpp support/*.cpp)
list(REMOVE_DUPLICATES test_sources)
list(FILTER test_sources EXCLUDE REGEX /tests/support/standin/[^/]*$)
add_executable(spotweld_tests ${test_sources})
target_link_libraries(spotweld_tests PRIVATE spotweld_objects GTest::gmock_main)
target_compile_definitions(spotweld_tests PRIVATE SPOTWELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(spotweld_tests spotweld_standin)
set_source_files_properties(support/gpu.cpp PROPERTIES COMPILE_DEFINITIONS
                            SPOTWELD_STANDIN="$<TARGET_FILE:spotweld_standin>")
set_source_files_properties(support/standin_kernels_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            SPOTWELD_SANITIZE="${SPOTWELD_SANITIZE}")
# Tests spend their time in the library, and take far longer to optimise than to run.
target_compile_options(spotweld_tests PRIVATE -O0)
add_test(NAME spotweld_tests COMMAND spotweld_tests)

# pytest finds this beside the command.
add_executable(spotweld_signatures cli/signatures.cpp)
target_link_libraries(spotweld_signatures PRIVATE spotweld::spotweld)
target_compile_options(spotweld_signatures PRIVATE -O0)
set_target_properties(spotweld_signatures PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(spotweld_matrices cli/matrices.cpp)
target_link_libraries(spotweld_matrices PRIVATE spotweld::spotweld)
target_compile_options(spotweld_matrices PRIVATE -O0)
set_target_properties(spotweld_matrices PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(spotweld_zarr cli/zarr.cpp)
target_link_libraries(spotweld_zarr PRIVATE spotweld::spotweld nlohmann_json::nlohmann_json)
target_compile_options(spotweld_zarr PRIVATE -O0)
set_target_properties(spotweld_zarr PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
