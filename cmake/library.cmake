# The shared libraries. Each is whole, and neither loads the other, so that neither exports more than the public interface.

include(GNUInstallDirs)

# A host may have an LLVM of its own, so ours stays out of the symbol table. The rest is for runtime/system/no_exit_destructors.cpp.
set(guest_link_options LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--wrap=__cxa_atexit LINKER:-z,nodelete)

# Makes lib${target}.so, which others link as spotweld::${name}, from the object libraries that follow.
function(add_public_library target name)
  add_library(${target} SHARED)
  add_library(spotweld::${name} ALIAS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${public_folders}>")
  target_link_libraries(${target} PUBLIC Boost::headers)
  foreach(objects IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${objects}>)
  endforeach()

  # Symbols carry their library's name, so that in a process which has both, each caller gets the one that it linked.
  string(TOUPPER ${target}_${PROJECT_VERSION_MAJOR} symbol_version)
  configure_file(cmake/exports.map ${target}.map @ONLY)
  target_link_options(${target} PRIVATE ${guest_link_options} LINKER:--version-script=${PROJECT_BINARY_DIR}/${target}.map)
  # Its own calls of what it exports, such as `Type::kind`, need not go through the dynamic linker's table.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # Clang leaves a sanitizer's symbols for the program to define.
  if(NOT SPOTWELD_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  # CMake refuses a target that links both.
  set_target_properties(${target} PROPERTIES INTERFACE_SPOTWELD_LIBRARY ${name} COMPATIBLE_INTERFACE_STRING SPOTWELD_LIBRARY)

  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} SOVERSION ${PROJECT_VERSION_MAJOR})
  # A wheel has no links, so there each name would be a copy.
  if(SKBUILD)
    set(name_links NAMELINK_SKIP)
  else()
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION})
  endif()
  install(TARGETS ${target} EXPORT spotweld-targets LIBRARY ${name_links} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()
