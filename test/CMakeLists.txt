# Each LAYER/NAME.c is one program and one CTest test, called LAYER_NAME.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
uvsched_strict(test_support)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_include_directories(test_support PUBLIC . "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(test_support PUBLIC uvsched::uvsched PkgConfig::CHECK)

# For the programs that tests start, which link no test_support.
add_library(test_program INTERFACE)
target_compile_definitions(test_program INTERFACE _GNU_SOURCE)
target_link_libraries(test_program INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
  target_sources(test_program INTERFACE support/visible_close.c)
  foreach(target test_support test_program)
    target_link_options(${target} INTERFACE LINKER:--defsym=syscall=syscall_with_visible_close)
  endforeach()
endif()

# The library's own tests, for test/run matrix. Each starts under the command
# in $TEST_LAUNCHER, if that is set.
add_custom_target(library_tests)
function(add_library_test name)
  add_executable(${name} ${ARGN})
  uvsched_strict(${name})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(library_tests ${name})
  add_test(NAME ${name} COMMAND sh -c "exec $TEST_LAUNCHER \"$0\"" $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES LABELS library)
endfunction()

file(GLOB tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.c)
list(FILTER tests EXCLUDE REGEX "^(examples|preload|redis|support)/")
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
  # The sanitizer would hold its own lock on the address through the stall.
  list(REMOVE_ITEM tests loop/stalled_hold.c)
endif()
foreach(source IN LISTS tests)
  string(REGEX REPLACE "^(.+)/(.+)\\.c$" "\\1_\\2" name "${source}")
  add_library_test(${name} ${source})
endforeach()

file(GLOB world CONFIGURE_DEPENDS stress/world/*.c)
target_sources(stress_random PRIVATE ${world})
file(GLOB sweep CONFIGURE_DEPENDS faults/sweep/*.c)
target_sources(faults_sweep PRIVATE ${sweep})

add_subdirectory(adapt/twins)
if(UVSCHED_BUILD_PRELOAD)
  add_subdirectory(preload)
endif()
if(UVSCHED_BUILD_CXX)
  add_subdirectory(cxx)
endif()
if(UVSCHED_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(UVSCHED_BUILD_REDIS)
  add_subdirectory(redis)
endif()
