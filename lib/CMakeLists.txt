list(TRANSFORM UVSCHED_OS_${UVSCHED_SYSTEM} PREPEND os/ OUTPUT_VARIABLE system_sources)

# The folders are in order: each uses only those before it.
add_library(uvsched
  ${system_sources}
  os/uv_private.c
  os/uv_private_fs.c
  base/alloc.c
  base/cache.c
  base/hash.c
  base/histogram.c
  base/levels.c
  base/monitor.c
  base/report.c
  base/spin.c
  base/text.c
  base/version.c
  base/wheel.c
  loop/binding.c
  loop/private_loop.c
  loop/timer.c
  queue/capacity.c
  queue/eviction.c
  queue/queue.c
  engine/backlog.c
  engine/config.c
  engine/engine.c
  engine/executor.c
  engine/flow.c
  engine/lifecycle.c
  engine/option.c
  engine/self.c
  trace/hooks.c
  trace/json.c
  trace/rings.c
  trace/timeline.c
  job/blocked.c
  job/cancel.c
  job/complete.c
  job/context.c
  job/enqueue.c
  job/expiry.c
  job/refs.c
  job/runner.c
  job/shutdown.c
  job/timer.c
  job/timings.c
  threads/idle.c
  threads/parker.c
  threads/table.c
  threads/usage.c
  executors/current.c
  executors/deadlock.c
  executors/limited.c
  executors/loop.c
  executors/pool.c
  executors/serial.c
  executors/worker.c
  submit/batch.c
  submit/overflow.c
  submit/submit.c
  watch/alerts.c
  watch/code_name.c
  watch/draft.c
  watch/host_check.c
  watch/host_usage.c
  watch/leaks.c
  watch/sample.c
  watch/verdict.c
  watch/watchdog.c
  runtime/dispatch.c
  runtime/runtime.c
  runtime/serve.c
  runtime/thread.c
  metrics/catalog.c
  metrics/loops.c
  metrics/meter.c
  metrics/prometheus.c
  metrics/snapshot.c
  metrics/stats.c
  sched/advance.c
  sched/close.c
  sched/create.c
  sched/instances.c
  sched/metrics.c
  sched/own_host.c
  sched/sched.c
  sched/shared.c
  sched/stack_capture.c
  future/combine.c
  future/delay.c
  future/forward.c
  future/future.c
  future/join.c
  future/parallel_for.c
  future/promise.c
  future/run.c
  future/then.c
  future/wait.c
  service/consumer.c
  service/lag.c
  service/pace.c
  service/queue.c
  service/run.c
  service/service.c
  service/waiters.c
  adapt/default_pool.c
  adapt/dns.c
  adapt/fs.c
  adapt/fs_req.c
  adapt/queue_work.c
  adapt/random.c
  adapt/redirect.c
  adapt/request.c
  adapt/stream_move.c
)
add_library(uvsched::uvsched ALIAS uvsched)

uvsched_library(uvsched)
target_include_directories(uvsched
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  PRIVATE .)
target_link_libraries(uvsched PUBLIC uvsched::libuv Threads::Threads)
if(WIN32)
  target_link_libraries(uvsched PRIVATE ws2_32)
  set_target_properties(uvsched PROPERTIES DEFINE_SYMBOL UVSCHED_BUILDING_DLL)
  if(BUILD_SHARED_LIBS)
    target_compile_definitions(uvsched INTERFACE UVSCHED_USING_DLL)
  endif()
endif()
# A parent project may force <uvsched/redirect.h> on every file that it builds.
target_compile_definitions(uvsched PRIVATE UVSCHED_NO_REDIRECT)
