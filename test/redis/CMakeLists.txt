# Each NAME.c starts real servers on loopback, as the test redis_NAME.
include("${PROJECT_SOURCE_DIR}/cmake/redis_server.cmake")

add_library(redis_support STATIC support/rig.c support/store.c ../examples/support/child.c)
uvsched_strict(redis_support)
target_link_libraries(redis_support PUBLIC test_support uvsched::redis PkgConfig::UVSCHED_HIREDIS)
target_compile_definitions(redis_support PRIVATE REDIS_SERVER="${REDIS_SERVER}")

file(GLOB tests CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(redis_${name} "${source}")
  uvsched_strict(redis_${name})
  target_link_libraries(redis_${name} PRIVATE redis_support)
  add_test(NAME redis_${name} COMMAND redis_${name})
endforeach()
