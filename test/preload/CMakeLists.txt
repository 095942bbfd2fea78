# Each NAME.c runs the programs of support/ under the launcher, as preload_NAME.

# One that links libuv, and one that does not but can load the first as a plugin.
add_executable(preload_user support/user.c)
add_library(preload_plugin MODULE support/user.c)
add_executable(preload_bystander support/bystander.c)
# A plugin that calls libuv while it is being loaded.
add_library(preload_eager MODULE support/eager.c)
# Another preload, which wraps a call of libuv.
add_library(preload_wrapper MODULE support/wrapper.c)

set(programs preload_user preload_plugin preload_bystander preload_eager preload_wrapper)
foreach(target IN LISTS programs)
  uvsched_strict(${target})
  target_link_libraries(${target} PRIVATE test_program)
  if(NOT target STREQUAL preload_bystander)
    target_link_libraries(${target} PRIVATE uvsched::libuv)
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
  WRAPPER="$<TARGET_FILE:preload_wrapper>")

foreach(name launcher library)
  add_library_test(preload_${name} ${name}.c)
  target_link_libraries(preload_${name} PRIVATE preload_support)
  add_dependencies(preload_${name} uvsched-run ${programs})
endforeach()
