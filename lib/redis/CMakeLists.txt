find_package(PkgConfig REQUIRED)
pkg_check_modules(UVSCHED_HIREDIS REQUIRED IMPORTED_TARGET GLOBAL hiredis>=0.14)

add_library(uvsched-redis
  add.c
  close.c
  command.c
  fault.c
  intake.c
  job.c
  node.c
  options.c
  outcome.c
  report.c
  session.c
  wire.c
)
add_library(uvsched::redis ALIAS uvsched-redis)

uvsched_library(uvsched-redis)
set_target_properties(uvsched-redis PROPERTIES EXPORT_NAME redis)
target_include_directories(uvsched-redis PRIVATE ..)
target_link_libraries(uvsched-redis PUBLIC uvsched::uvsched PRIVATE PkgConfig::UVSCHED_HIREDIS)
