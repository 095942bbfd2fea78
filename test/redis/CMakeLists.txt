# Each NAME.c starts real servers on loopback, as the test redis_NAME.
include("${PROJECT_SOURCE_DIR}/cmake/redis_server.cmake")

# redis_support(NAME LIBRARY...): the tests' helpers, for that build of the library.
function(redis_support name)
  file(GLOB sources CONFIGURE_DEPENDS support/*.c)
  add_library(${name} STATIC ${sources} ../examples/support/child.c)
  uvsched_strict(${name})
  target_link_libraries(${name} PUBLIC test_support ${ARGN})
  target_compile_definitions(${name} PRIVATE REDIS_SERVER="${REDIS_SERVER}")
endfunction()

function(redis_test name source support)
  add_executable(${name} "${source}")
  uvsched_strict(${name})
  target_link_libraries(${name} PRIVATE ${support})
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(redis_tests ${name})
endfunction()

add_custom_target(redis_tests)
redis_support(redis_support uvsched::redis PkgConfig::UVSCHED_HIREDIS)
file(GLOB tests CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  redis_test(redis_${name} "${source}" redis_support)
endforeach()
target_sources(redis_sweep PRIVATE ../faults/sweep/shortage.c)
target_compile_definitions(redis_tls PRIVATE UVS__REDIS_HAS_TLS=$<BOOL:${UVSCHED_REDIS_TLS_FOUND}>)

# Where the system's hiredis has no TLS, test/run unpacks one that has. The library is
# built against that too, so one run tests both TLS and its refusal.
file(GLOB unpacked "${PROJECT_SOURCE_DIR}/build/hiredis/usr/lib/*/libhiredis_ssl.a")
if(unpacked AND NOT UVSCHED_REDIS_TLS_FOUND AND NOT CMAKE_CROSSCOMPILING)
  get_filename_component(libraries "${unpacked}" DIRECTORY)
  get_target_property(sources uvsched-redis SOURCES)
  list(REMOVE_ITEM sources client/tls.c)
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/lib/redis/")
  find_package(OpenSSL REQUIRED)

  add_library(redis_tls_part OBJECT "${PROJECT_SOURCE_DIR}/lib/redis/client/tls.c")
  uvsched_strict(redis_tls_part)
  target_compile_definitions(redis_tls_part PUBLIC UVS__REDIS_HAS_TLS=1)
  target_include_directories(redis_tls_part PUBLIC "${PROJECT_SOURCE_DIR}/lib")
  target_include_directories(redis_tls_part SYSTEM PUBLIC
    "${PROJECT_SOURCE_DIR}/build/hiredis/usr/include/hiredis")
  target_link_libraries(redis_tls_part PUBLIC
    uvsched::uvsched "${unpacked}" "${libraries}/libhiredis.a" OpenSSL::SSL)

  # The rest is hidden from clang-tidy, which misreads va_start in a file that it sees twice.
  add_library(redis_with_tls STATIC ${sources})
  uvsched_strict(redis_with_tls)
  set_target_properties(redis_with_tls PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(redis_with_tls PUBLIC redis_tls_part)

  redis_support(redis_support_with_tls redis_with_tls)
  redis_test(redis_tls_unpacked tls.c redis_support_with_tls)
endif()
