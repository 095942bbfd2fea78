if(WIN32 OR APPLE)
  message(FATAL_ERROR "uvsched-redis is for Linux: turn UVSCHED_BUILD_REDIS off")
endif()
find_package(PkgConfig REQUIRED)

# hiredis has had TLS since 1.0, as a second library that not every package has.
set(modules hiredis>=0.14)
pkg_check_modules(UVSCHED_REDIS_TLS QUIET hiredis_ssl>=1.0 openssl>=1.1.1)
if(UVSCHED_REDIS_TLS_FOUND)
  set(modules hiredis_ssl>=1.0 ${modules} openssl>=1.1.1)
else()
  message(STATUS "uvsched-redis will refuse TLS: hiredis_ssl or OpenSSL was not found")
endif()
pkg_check_modules(UVSCHED_HIREDIS REQUIRED IMPORTED_TARGET GLOBAL ${modules})

# What the installed CMake and pkg-config files ask for.
list(JOIN modules ", " requires)
string(REPLACE ">=" " >= " requires "${requires}")
set(UVSCHED_REDIS_MODULES "${modules}" PARENT_SCOPE)
set(UVSCHED_REDIS_REQUIRES "${requires}" PARENT_SCOPE)

add_library(uvsched-redis
  claim.c
  client/address.c
  client/command.c
  client/connection.c
  client/error.c
  client/login.c
  client/pool.c
  client/resolver.c
  client/sentinel.c
  client/tls.c
  client/transport.c
  client/url.c
  close.c
  config.c
  delivery.c
  group.c
  job.c
  lease.c
  node.c
  options.c
  outcome.c
  pending.c
  producer.c
  reader.c
  report.c
  session.c
)
add_library(uvsched::redis ALIAS uvsched-redis)

uvsched_library(uvsched-redis)
set_target_properties(uvsched-redis PROPERTIES EXPORT_NAME redis)
target_include_directories(uvsched-redis PRIVATE ..)
target_compile_definitions(uvsched-redis PRIVATE UVS__REDIS_HAS_TLS=$<BOOL:${UVSCHED_REDIS_TLS_FOUND}>)
target_link_libraries(uvsched-redis PUBLIC uvsched::uvsched PRIVATE PkgConfig::UVSCHED_HIREDIS)
