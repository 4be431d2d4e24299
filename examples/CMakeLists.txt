# Builds inside Spotweld's own tree, or alone against an installed package.
cmake_minimum_required(VERSION 3.25)
project(spotweld_examples LANGUAGES C CXX)

if(NOT TARGET spotweld::spotweld)
  find_package(spotweld REQUIRED)
endif()

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spotweld::spotweld)
endforeach()

add_executable(dedup_in_c dedup_in_c.c)
set_target_properties(dedup_in_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(dedup_in_c PRIVATE spotweld::spotweld)

if(SPOTWELD_ARROW)
  add_subdirectory(acero)
endif()

foreach(name IN ITEMS tariff thermometer)
  add_library(${name} SHARED libraries/${name}.cpp)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_link_libraries(${name} PUBLIC spotweld::spotweld)
  target_link_libraries(two_libraries PRIVATE ${name})
endforeach()
