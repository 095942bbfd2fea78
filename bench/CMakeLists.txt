enable_language(CXX)
if(NOT UVSCHED_BUILD_REDIS OR NOT UVSCHED_BUILD_PRELOAD)
  message(FATAL_ERROR "The benchmarks need UVSCHED_BUILD_REDIS and UVSCHED_BUILD_PRELOAD.")
endif()
set(SHARED_NODE node CACHE STRING "A Node.js that loads libuv.so")
include("${PROJECT_SOURCE_DIR}/cmake/redis_server.cmake")

find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET glib-2.0 hiredis libevent_core tbb)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp workloads/*.cpp)
add_executable(uvsched-bench ${sources})
target_include_directories(uvsched-bench PRIVATE .)
target_compile_features(uvsched-bench PRIVATE cxx_std_20)
target_compile_options(uvsched-bench PRIVATE -Wall -Wextra -Wconversion
                       $<$<BOOL:${UVSCHED_WERROR}>:-Werror>)
target_compile_definitions(uvsched-bench PRIVATE REDIS_SERVER="${REDIS_SERVER}"
                           UVSCHED_RUN="$<TARGET_FILE:uvsched-run>" SHARED_NODE="${SHARED_NODE}"
                           NODE_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/workloads/files.js")
# Asio 1.22 finds clang's coroutines only under their experimental name.
target_compile_definitions(uvsched-bench PRIVATE ASIO_HAS_CO_AWAIT=1 ASIO_HAS_STD_COROUTINE=1)
add_dependencies(uvsched-bench uvsched-run)
target_link_libraries(uvsched-bench PRIVATE uvsched::redis PkgConfig::PEERS)
set_target_properties(uvsched-bench PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
