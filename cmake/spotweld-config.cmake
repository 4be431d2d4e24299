include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74)  # The public headers use Hana.
include(${CMAKE_CURRENT_LIST_DIR}/spotweld-targets.cmake)
