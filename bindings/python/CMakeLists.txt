# The Python package. The build folder has it in python/, with links to the sources.

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(spotweld_python NB_SUPPRESS_WARNINGS NB_DOMAIN spotweld ${core_sources})
target_include_directories(spotweld_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spotweld_python PRIVATE spotweld::spotweld)
compile_by_folder(spotweld_python)

set(package ${PROJECT_BINARY_DIR}/python/spotweld)
set_target_properties(spotweld_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                                 INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
file(MAKE_DIRECTORY ${package})
file(GLOB python_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/spotweld spotweld/*)
list(REMOVE_ITEM python_sources __pycache__)
foreach(name IN LISTS python_sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/spotweld/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)

# A wheel's package is also the prefix of an ordinary installation: the command, the library and its headers.
if(SKBUILD)
  install(TARGETS spotweld_python DESTINATION .)
endif()
