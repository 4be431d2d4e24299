# Copies the n-th block of C or C++ on each page of the manual to include/snippets/PAGE-n.inc, for tests to include.

function(copy_snippets page)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  get_filename_component(name ${page} NAME_WE)
  file(READ ${page} rest)
  set(number 0)
  while(rest MATCHES "\n```(c|cpp)\n([^`]*)```(.*)")
    math(EXPR number "${number} + 1")
    set(rest "${CMAKE_MATCH_3}")
    file(CONFIGURE OUTPUT include/snippets/${name}-${number}.inc CONTENT "@CMAKE_MATCH_2@" @ONLY)
  endwhile()
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  copy_snippets(${page})
endforeach()
