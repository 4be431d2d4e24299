add_library(spotweld_bench MODULE workloads.cpp array_workloads.cpp stored_workloads.cpp text_workloads.cpp gpu_workloads.cpp)
target_include_directories(spotweld_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spotweld_bench PRIVATE spotweld::spotweld)
compile_by_folder(spotweld_bench)

find_package(Threads REQUIRED)
file(GLOB plain_sources CONFIGURE_DEPENDS by_hand/*.cpp)
add_library(spotweld_bench_plain MODULE ${plain_sources})
target_include_directories(spotweld_bench_plain PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spotweld_bench_plain PRIVATE Threads::Threads)
target_compile_options(spotweld_bench_plain PRIVATE -O3 -march=native -mprefer-vector-width=512 -fopenmp-simd
                                                    -fno-trapping-math)

if(TARGET acero_node)
  find_library(gandiva_library gandiva HINTS ${SPOTWELD_ARROW}/lib REQUIRED)
  add_executable(spotweld_bench_arrow arrow_workload.cpp)
  target_include_directories(spotweld_bench_arrow PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(spotweld_bench_arrow PRIVATE acero_node ${gandiva_library})
endif()
