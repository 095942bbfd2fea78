enable_language(CXX)
if(NOT UVSCHED_BUILD_REDIS)
  message(FATAL_ERROR "The benchmarks need UVSCHED_BUILD_REDIS.")
endif()
include("${PROJECT_SOURCE_DIR}/cmake/redis_server.cmake")

find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET glib-2.0 hiredis libevent_core tbb)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp workloads/*.cpp)
add_executable(uvsched-bench ${sources})
target_include_directories(uvsched-bench PRIVATE .)
target_compile_features(uvsched-bench PRIVATE cxx_std_20)
target_compile_options(uvsched-bench PRIVATE -Wall -Wextra -Wconversion
                       $<$<BOOL:${UVSCHED_WERROR}>:-Werror>)
target_compile_definitions(uvsched-bench PRIVATE REDIS_SERVER="${REDIS_SERVER}")
target_link_libraries(uvsched-bench PRIVATE uvsched::redis PkgConfig::PEERS)
set_target_properties(uvsched-bench PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
