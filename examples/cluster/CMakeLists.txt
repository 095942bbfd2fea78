include("${PROJECT_SOURCE_DIR}/cmake/redis_server.cmake")

foreach(name node producer)
  add_executable(cluster_${name} ${name}.c)
  target_link_libraries(cluster_${name} PRIVATE example_shared uvsched::redis)
  uvsched_strict(cluster_${name})
endforeach()
