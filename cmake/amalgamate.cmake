# cmake -DSOURCES=LIST -DOUTPUT=DIR -DVERSION=X.Y.Z -P amalgamate.cmake
# Joins the sources, named from lib/, into uvsched.c, and the API into uvsched.h
# and uvsched.hpp.
cmake_minimum_required(VERSION 3.20)
get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

# Append a file to `output`, with each header of ours in place of its first
# #include and nothing in place of the others.
function(emit output name)
  get_property(emitted GLOBAL PROPERTY "emitted ${name}")
  if(emitted)
    return()
  endif()
  set_property(GLOBAL PROPERTY "emitted ${name}" ON)

  set(path "lib/${name}")
  if(name MATCHES "^uvsched")
    set(path "include/${name}")
  endif()
  file(READ "${root}/${path}" text)
  set(text "\n/* ==== ${path} ==== */\n\n${text}")

  while(text MATCHES "\n#include \"([^\"]+)\"")
    set(header "${CMAKE_MATCH_1}")
    string(FIND "${text}" "${CMAKE_MATCH_0}" start)
    string(LENGTH "${CMAKE_MATCH_0}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${text}" 0 ${start} before)
    string(SUBSTRING "${text}" ${end} -1 text)
    file(APPEND "${output}" "${before}")
    emit("${output}" "${header}")
  endwhile()
  file(APPEND "${output}" "${text}")
endfunction()

file(READ "${root}/LICENSE" license)
set(banner "/* uvsched ${VERSION}, generated from its sources.\n\n${license}*/\n")

file(WRITE "${OUTPUT}/uvsched.h" "${banner}")
emit("${OUTPUT}/uvsched.h" uvsched.h)

# It must be read before uv.h, so it cannot be a part of uvsched.h.
file(READ "${root}/include/uvsched/redirect.h" redirect)
file(WRITE "${OUTPUT}/uvsched/redirect.h" "${banner}\n${redirect}")
string(REGEX MATCHALL "#define uv_[a-z_]+" renamed "${redirect}")
list(TRANSFORM renamed REPLACE "#define" "#undef")
list(JOIN renamed "\n" undo_redirect)

file(WRITE "${OUTPUT}/uvsched.hpp" "${banner}\n#include \"uvsched.h\"\n")
emit("${OUTPUT}/uvsched.hpp" uvsched.hpp)

file(WRITE "${OUTPUT}/uvsched.c" "${banner}
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* The library calls libuv itself, also under -include uvsched/redirect.h. */
#ifdef UVSCHED_REDIRECT_H
${undo_redirect}
#endif

#include \"uvsched.h\"
")

# Every system's files go in, each under its condition. Their headers come first,
# so that none ends up under the condition of the first file to include it.
include("${root}/cmake/systems.cmake")
file(GLOB headers RELATIVE "${root}/lib" "${root}/lib/os/*.h")
foreach(header IN LISTS headers)
  emit("${OUTPUT}/uvsched.c" "${header}")
endforeach()

file(GLOB system_sources RELATIVE "${root}/lib/os" "${root}/lib/os/*/*.c")
foreach(source IN LISTS system_sources)
  set(conditions "")
  foreach(system IN LISTS UVSCHED_SYSTEMS)
    if(source IN_LIST UVSCHED_OS_${system})
      string(TOUPPER "${system}" system)
      list(APPEND conditions "defined(UVS__${system})")
    endif()
  endforeach()
  list(JOIN conditions " || " condition)
  file(APPEND "${OUTPUT}/uvsched.c" "\n#if ${condition}\n")
  emit("${OUTPUT}/uvsched.c" "os/${source}")
  file(APPEND "${OUTPUT}/uvsched.c" "\n#endif\n")
endforeach()

foreach(source IN LISTS SOURCES)
  emit("${OUTPUT}/uvsched.c" "${source}")
endforeach()
