add_library(uvsched
  os/poller.c
  os/cpu_clock.c
  os/thread.c
  os/wait.c
  base/alloc.c
  base/histogram.c
  base/levels.c
  base/report.c
  base/wheel.c
  exec/bell.c
  exec/crew.c
  exec/debts.c
  exec/drop.c
  exec/executor.c
  exec/expiry.c
  exec/finish.c
  exec/handle.c
  exec/heir.c
  exec/hold.c
  exec/home.c
  exec/idle.c
  exec/loop.c
  exec/overflow.c
  exec/pool.c
  exec/private_loop.c
  exec/queue.c
  exec/room.c
  exec/self.c
  exec/serial.c
  exec/slot.c
  exec/spin.c
  exec/stage.c
  exec/submit.c
  exec/thread.c
  exec/timer.c
  exec/timings.c
  exec/usage.c
  exec/victims.c
  exec/worker.c
  watch/alerts.c
  watch/catalog.c
  watch/meter.c
  watch/prometheus.c
  watch/readings.c
  watch/sample.c
  watch/verdict.c
  watch/watchdog.c
  sched/close.c
  sched/create.c
  sched/instances.c
  sched/metrics.c
  sched/options.c
  sched/own_host.c
  sched/sched.c
  sched/shared.c
  sched/stats.c
  flow/combine.c
  flow/consumer.c
  flow/cycle.c
  flow/future.c
  flow/lag.c
  flow/lifecycle.c
  flow/notice.c
  flow/pace.c
  flow/promise.c
  flow/queue.c
  flow/queue_work.c
  flow/run.c
  flow/service.c
  flow/settle.c
  flow/steer.c
  flow/stream_move.c
  flow/then.c
  flow/wait.c
)
add_library(uvsched::uvsched ALIAS uvsched)

uvsched_strict(uvsched)
set_target_properties(uvsched PROPERTIES
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(uvsched
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  PRIVATE .)
target_link_libraries(uvsched PUBLIC PkgConfig::LIBUV Threads::Threads)
