# Global, as the tests link these too.
pkg_check_modules(HIREDIS REQUIRED IMPORTED_TARGET GLOBAL hiredis>=0.14)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.24)

add_executable(kvstore
  command.c
  compaction.c
  connection.c
  crowd.c
  info.c
  main.c
  options.c
  parser.c
  pipeline.c
  readers.c
  store.c
  writer.c)
target_link_libraries(kvstore PRIVATE example_shared PkgConfig::HIREDIS PkgConfig::SQLITE)
uvsched_strict(kvstore)

add_executable(steady_load steady_load.c)
target_link_libraries(steady_load PRIVATE example_shared PkgConfig::HIREDIS)
uvsched_strict(steady_load)
