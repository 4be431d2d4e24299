# Builds inside Spotweld's own tree, or alone against an installed package.
cmake_minimum_required(VERSION 3.25)
project(spotweld_examples LANGUAGES CXX)

if(NOT TARGET spotweld::spotweld)
  find_package(spotweld REQUIRED)
endif()

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spotweld::spotweld)
endforeach()

foreach(name IN ITEMS tariff thermometer)
  add_library(${name} SHARED libraries/${name}.cpp)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_link_libraries(${name} PUBLIC spotweld::spotweld)
  target_link_libraries(two_libraries PRIVATE ${name})
endforeach()
