add_library(spotweld_bench MODULE workloads.cpp stored_workloads.cpp)
target_include_directories(spotweld_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spotweld_bench PRIVATE spotweld::spotweld)
