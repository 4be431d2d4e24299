find_package(GTest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp differential/*.cpp support/*.cpp)
list(REMOVE_DUPLICATES test_sources)
add_executable(spotweld_tests ${test_sources})
target_link_libraries(spotweld_tests PRIVATE spotweld_objects GTest::gmock_main)
target_compile_definitions(spotweld_tests PRIVATE SPOTWELD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests spend their time in the library, and take far longer to optimise than to run.
target_compile_options(spotweld_tests PRIVATE -O0)
add_test(NAME spotweld_tests COMMAND spotweld_tests)
