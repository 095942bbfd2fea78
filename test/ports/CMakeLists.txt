# uvsched and its tests, with a libuv and a Check that are built from source too:
#   cmake -S test/ports -B BUILD -DLIBUV_SOURCE=DIR -DCHECK_SOURCE=DIR
cmake_minimum_required(VERSION 3.20)
project(uvsched_ports C)
enable_testing()

# Windows finds a DLL beside the program.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_subdirectory("${LIBUV_SOURCE}" libuv EXCLUDE_FROM_ALL)
# With subunit installed, Check would not compile.
set(HAVE_SUBUNIT OFF CACHE INTERNAL "")
add_subdirectory("${CHECK_SOURCE}" check EXCLUDE_FROM_ALL)
# The warnings are for uvsched alone.
foreach(target uv check)
  target_compile_options(${target} PRIVATE -w)
  get_target_property(dirs ${target} INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(${target} PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${dirs}")
endforeach()
if(MINGW)
  # Check finds mingw's pthread.h, but does not ask for its library.
  target_link_libraries(check PUBLIC pthread)
endif()

# The tests that stand in for a function of libuv's need it shared.
set(UVSCHED_LIBUV_TARGET uv)
option(UVSCHED_BUILD_TESTS "" ON)
add_subdirectory(../.. uvsched)
