# Each NAME.c runs the programs of support/ under the launcher, as preload_NAME.

# One that links libuv, and one that does not but can load the first as a plugin.
add_executable(preload_user support/user.c)
add_library(preload_plugin MODULE support/user.c)
add_executable(preload_bystander support/bystander.c)
# A plugin that calls libuv while it is being loaded.
add_library(preload_eager MODULE support/eager.c)
# Another preload, which wraps a call of libuv.
add_library(preload_wrapper MODULE support/wrapper.c)
# A plugin with a mock of libuv inside, and the same with no libuv at all.
add_library(preload_with_mock MODULE support/mock_user.c support/mock_libuv.c)
add_library(preload_without_libuv MODULE support/mock_user.c)

set(linking_libuv preload_user preload_plugin preload_eager preload_wrapper)
set(programs ${linking_libuv} preload_bystander preload_with_mock preload_without_libuv)
foreach(target IN LISTS programs)
  uvsched_strict(${target})
  target_link_libraries(${target} PRIVATE test_program)
  if(target IN_LIST linking_libuv)
    target_link_libraries(${target} PRIVATE uvsched::libuv)
  else()
    target_include_directories(${target} SYSTEM PRIVATE
      "$<TARGET_PROPERTY:uvsched::libuv,INTERFACE_INCLUDE_DIRECTORIES>")
  endif()
endforeach()
# A libuv that is loaded late must find ThreadSanitizer's syscall() too.
set_target_properties(preload_bystander PROPERTIES ENABLE_EXPORTS ON)

add_library(preload_support STATIC support/run.c ../examples/support/child.c ../examples/support/site.c)
uvsched_strict(preload_support)
target_link_libraries(preload_support PUBLIC test_support)
target_compile_definitions(preload_support PUBLIC
  UVSCHED_RUN="$<TARGET_FILE:uvsched-run>"
  PRELOAD="$<TARGET_FILE:uvsched-preload>"
  USER="$<TARGET_FILE:preload_user>"
  PLUGIN="$<TARGET_FILE:preload_plugin>"
  BYSTANDER="$<TARGET_FILE:preload_bystander>"
  EAGER="$<TARGET_FILE:preload_eager>"
  WRAPPER="$<TARGET_FILE:preload_wrapper>"
  WITH_MOCK="$<TARGET_FILE:preload_with_mock>"
  WITHOUT_LIBUV="$<TARGET_FILE:preload_without_libuv>")

foreach(name launcher library out_of_reach)
  add_library_test(preload_${name} ${name}.c)
  target_link_libraries(preload_${name} PRIVATE preload_support)
  add_dependencies(preload_${name} uvsched-run ${programs})
endforeach()
