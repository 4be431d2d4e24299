# Spotweld as a node of Arrow's Acero, through the C interface alone.

foreach(name IN ITEMS arrow arrow_compute arrow_acero arrow_substrait)
  find_library(${name}_library ${name} HINTS ${SPOTWELD_ARROW}/lib REQUIRED)
endforeach()

add_library(acero_node STATIC query.cpp spotweld_node.cpp)
target_include_directories(acero_node SYSTEM PUBLIC ${SPOTWELD_ARROW}/include)
target_link_libraries(acero_node PUBLIC spotweld::core ${arrow_substrait_library} ${arrow_acero_library}
                      ${arrow_compute_library} ${arrow_library})
# conda-forge's Arrow needs the newer C++ library and OpenSSL that lie beside it, whoever loads those first.
target_link_directories(acero_node PUBLIC ${SPOTWELD_ARROW}/lib)
target_link_options(acero_node PUBLIC LINKER:--disable-new-dtags)

add_executable(acero main.cpp)
target_link_libraries(acero PRIVATE acero_node)
