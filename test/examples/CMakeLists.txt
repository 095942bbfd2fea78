# Each NAME.c runs the real programs over loopback, as the test examples_NAME.

# The file server, with its compressions reported to a test and held by it.
add_executable(fileserver_gated support/gate_hooks.c)
uvsched_strict(fileserver_gated)
target_include_directories(fileserver_gated PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(fileserver_gated PRIVATE fileserver_objects)
target_link_options(fileserver_gated PRIVATE
  LINKER:--wrap=mode_start_job,--wrap=mode_cancel_job
  LINKER:--wrap=ZSTD_createCCtx,--wrap=ZSTD_compressStream2)

# From Debian's prometheus, unpacked by test/run or installed.
find_program(PROMTOOL promtool HINTS "${PROJECT_SOURCE_DIR}/build/prometheus/usr/bin" REQUIRED)

add_library(examples_support STATIC
  support/child.c support/client.c support/gate.c support/kv.c support/server.c support/site.c)
uvsched_strict(examples_support)
target_link_libraries(examples_support PUBLIC test_support PkgConfig::HIREDIS PkgConfig::SQLITE PkgConfig::ZSTD)
target_compile_definitions(examples_support PUBLIC
  EXAMPLES_RUN="${PROJECT_SOURCE_DIR}/examples/run"
  FILESERVER="$<TARGET_FILE:fileserver>"
  FILESERVER_GATED="$<TARGET_FILE:fileserver_gated>"
  PROMTOOL="${PROMTOOL}"
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  WATCHDOG="$<TARGET_FILE:watchdog>"
  FIXED_RATE="$<TARGET_FILE:fixed_rate>"
  HELLO="$<TARGET_FILE:hello>"
  KVSTORE="$<TARGET_FILE:kvstore>"
  STEADY_LOAD="$<TARGET_FILE:steady_load>")

file(GLOB tests CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(examples_${name} "${source}")
  uvsched_strict(examples_${name})
  target_link_libraries(examples_${name} PRIVATE examples_support)
  add_dependencies(examples_${name} fileserver fileserver_gated fixed_rate hello kvstore steady_load watchdog)
  add_test(NAME examples_${name} COMMAND examples_${name})
endforeach()

set(gateways "\"$<TARGET_FILE:gateway>\"")
if(UVSCHED_BUILD_CXX)
  string(APPEND gateways ",\"$<TARGET_FILE:gateway_cxx>\"")
  add_dependencies(examples_gateway gateway_cxx)
endif()
target_compile_definitions(examples_gateway PRIVATE "GATEWAYS=${gateways}")
add_dependencies(examples_gateway gateway)
