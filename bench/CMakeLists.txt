add_library(spotweld_bench MODULE workloads.cpp)
target_link_libraries(spotweld_bench PRIVATE spotweld::spotweld)
