# An object library, so that the tests can link the same code with a gate.
add_library(fileserver_objects OBJECT
  compress.c
  connection.c
  file.c
  head.c
  main.c
  mode.c
  options.c
  request.c
  response.c
  syntax.c)
target_link_libraries(fileserver_objects PUBLIC example_shared example_llhttp PkgConfig::ZSTD)
uvsched_strict(fileserver_objects)

add_executable(fileserver)
target_link_libraries(fileserver PRIVATE fileserver_objects)

add_executable(fixed_rate fixed_rate.c)
target_link_libraries(fixed_rate PRIVATE example_shared example_llhttp)
uvsched_strict(fixed_rate)
