# Sets REDIS_SERVER to a server for the tests, the example and the benchmark: the
# program that the environment variable of that name gives, or else the system's.
# Debian's redis-tools has it as redis-check-rdb, which acts on the name it is run by.
if(DEFINED ENV{REDIS_SERVER})
  set(names "$ENV{REDIS_SERVER}")
else()
  set(names redis-server valkey-server redis-check-rdb)
endif()
find_program(server_program NAMES ${names} NO_CACHE REQUIRED)
set(REDIS_SERVER "${PROJECT_BINARY_DIR}/redis-server")
file(CREATE_LINK "${server_program}" "${REDIS_SERVER}" SYMBOLIC)
