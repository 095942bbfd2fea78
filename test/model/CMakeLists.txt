# The library's own sources, built to run under the checker. platform/ stands in
# for threads, waits and loops; the rest of libuv is the real one.
enable_language(CXX)

add_library(model_checker OBJECT checker/checker.cpp)
uvsched_strict(model_checker)
target_compile_features(model_checker PRIVATE cxx_std_17)
target_include_directories(model_checker PRIVATE .)
# Relacy switches fibers with longjmp(), which fortified builds refuse.
target_compile_options(model_checker PRIVATE -O2 -g0 -U_FORTIFY_SOURCE)

# instrument(TARGET): its atomics and plain accesses become the checker's calls.
# -Og, as compiling takes longer than the short run does.
function(instrument target)
  target_include_directories(${target} PRIVATE . ../../lib ../../include)
  target_link_libraries(${target} PRIVATE uvsched::libuv)
  target_compile_options(${target} PRIVATE -Og -g1 -fsanitize=thread -include platform/prefix.h
    -Werror=attributes $<$<C_COMPILER_ID:GNU>:--param=tsan-instrument-func-entry-exit=0>)
endfunction()

# The lint checks read the library once, as it ships.
function(instrument_library target)
  instrument(${target})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

get_target_property(sources uvsched SOURCES)
list(FILTER sources EXCLUDE REGEX "^(os/.*/|service/|trace/)")
list(TRANSFORM sources PREPEND ../../lib/)
add_library(model_library STATIC ${sources})
instrument_library(model_library)

file(GLOB sources CONFIGURE_DEPENDS platform/*.c scenarios/*.c)
add_library(model_scenarios OBJECT ${sources})
instrument(model_scenarios)
uvsched_strict(model_scenarios)
target_compile_options(model_scenarios PRIVATE -Wno-strict-prototypes)

add_custom_target(models)

# A source given here takes the place of its namesake in the archive.
function(add_model name)
  add_executable(${name} ${ARGN})
  instrument_library(${name})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
  # Fixed addresses make each run the same, and a trace readable by addr2line.
  target_link_options(${name} PRIVATE -no-pie)
  target_link_libraries(${name} PRIVATE model_checker model_scenarios model_library)
  add_dependencies(models ${name})
endfunction()

add_model(shipped)

# weaken(NAME SCENARIO UNIT FILE OLD NEW [SURPRISES N]): a model in which
# lib/UNIT is compiled with OLD replaced by NEW in lib/FILE. SCENARIO must catch
# it, both at random and in a systematic search with N surprises, by default 1.
function(weaken name scenario unit file old new)
  cmake_parse_arguments(PARSE_ARGV 6 needs "" SURPRISES "")
  if(NOT needs_SURPRISES)
    set(needs_SURPRISES 1)
  endif()

  set(original "${PROJECT_SOURCE_DIR}/lib/${file}")
  set(overlay "${CMAKE_CURRENT_BINARY_DIR}/overlays/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}")

  file(READ "${original}" text)
  string(FIND "${text}" "${old}" first)
  string(FIND "${text}" "${old}" last REVERSE)
  if(first EQUAL -1 OR NOT first EQUAL last)
    message(SEND_ERROR "${name}: lib/${file} must have this exactly once:\n${old}")
  endif()
  string(REPLACE "${old}" "${new}" text "${text}")
  file(CONFIGURE OUTPUT "${overlay}/${file}" CONTENT "@text@" @ONLY)

  if(unit STREQUAL file)
    add_model(${name} "${overlay}/${unit}")
  else()
    add_model(${name} "${PROJECT_SOURCE_DIR}/lib/${unit}")
  endif()
  target_include_directories(${name} BEFORE PRIVATE "${overlay}")
  file(APPEND "${CMAKE_CURRENT_BINARY_DIR}/weakened.txt" "${name} ${scenario} ${needs_SURPRISES}\n")
endfunction()

file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/weakened.txt" "")
include(weakened.cmake)
