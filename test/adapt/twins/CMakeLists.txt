# The script of ../twins.c, built for libuv's pool and for each way to leave it.

# The first way's renames are those of redirect.h, to functions of the test's.
set(redirect "${PROJECT_SOURCE_DIR}/include/uvsched/redirect.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${redirect}")
file(READ "${redirect}" renames)
string(REPLACE uvs_redirect_ twin_ renames "${renames}")
file(GENERATE OUTPUT renames.h CONTENT "${renames}")

function(add_script name library)
  add_executable(${name} script.c files.c loops.c requests.c ${ARGN})
  uvsched_strict(${name})
  target_include_directories(${name} PRIVATE ../.. "${PROJECT_SOURCE_DIR}/lib"
    "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${name} PRIVATE ${library} test_program)
  string(TOUPPER ${name} macro)
  target_compile_definitions(adapt_twins PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(adapt_twins ${name})
endfunction()

add_script(script_plain uvsched::libuv)
add_script(script_twins uvsched::uvsched one_more_argument.c)
add_script(script_redirected uvsched::uvsched one_thread_each.c)
set_source_files_properties(one_more_argument.c one_thread_each.c
  PROPERTIES COMPILE_DEFINITIONS UVSCHED_NO_REDIRECT)
set(force_include "$<IF:$<BOOL:${MSVC}>,/FI,-include>")
target_compile_options(script_twins PRIVATE "${force_include}${CMAKE_CURRENT_BINARY_DIR}/renames.h")
# Or uv.h would say that the renamed functions are in libuv's DLL.
target_compile_options(script_twins PRIVATE -UUSING_UV_SHARED)
target_compile_options(script_redirected PRIVATE "${force_include}uvsched/redirect.h")

if(UVSCHED_BUILD_PRELOAD)
  target_compile_definitions(adapt_twins PRIVATE UVSCHED_RUN="$<TARGET_FILE:uvsched-run>")
  add_dependencies(adapt_twins uvsched-run)
endif()

# A shell script that reads uv.h, which declares the same calls on every system.
if(WIN32)
  return()
endif()
set(libuv_dirs "$<TARGET_PROPERTY:uvsched::libuv,INTERFACE_INCLUDE_DIRECTORIES>")
add_test(NAME adapt_twins_complete COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/complete" "${CMAKE_C_COMPILER}"
    "$<$<BOOL:${libuv_dirs}>:-I$<JOIN:${libuv_dirs},;-I>>")
set_tests_properties(adapt_twins_complete PROPERTIES LABELS library)
