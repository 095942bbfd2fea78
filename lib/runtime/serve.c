#include "runtime/serve.h"

#include "os/stack.h"
#include "trace/hooks.h"
#include "watch/sample.h"

enum { SPARE_KEEP_ALIVE_MS = 1000 };

typedef struct {
  uvs__dispatcher_t* dispatcher;
  uvs__thread_t* thread;
  uvs__engine_t* engine;
  uvs__host_check_t* host_check;
  int32_t hooks_run_for; /* the last state whose hook it has run */
} server_t;

/* On the scheduler's clock, as of the runner's last clock read. */
static uint64_t server_now(const server_t* server) {
  return uvs__engine_time_at(server->engine, server->thread->runner.now);
}

void uvs__call_hook(uvs__dispatcher_t* dispatcher,
                    uvs_thread_cb hook,
                    const char* label) {
  uvs__thread_t* thread = dispatcher->thread;

  if (hook == NULL)
    return;

  uvs__pool_become_busy(dispatcher->pool, thread, true);
  uvs__runner_set_since(&thread->runner, uvs__now());
  uvs__runner_enter(&thread->runner, label, (uintptr_t) hook);
  hook(uvs__private_loop_lend(thread->slot.loop),
       thread->index,
       thread->threads->engine->config.options.data);
  uvs__runner_leave(&thread->runner);
}

static void run_state_hooks(server_t* server) {
  const uvs_options_t* options = &server->engine->config.options;
  int32_t state = uvs__engine_state(server->engine);

  if (state >= UVS_STATE_SHUTDOWN &&
      server->hooks_run_for < UVS_STATE_SHUTDOWN) {
    server->hooks_run_for = UVS_STATE_SHUTDOWN;
    uvs__call_hook(server->dispatcher, options->on_shutdown, "(on_shutdown)");
  }
  if (state == UVS_STATE_ABORTING &&
      server->hooks_run_for < UVS_STATE_ABORTING) {
    server->hooks_run_for = UVS_STATE_ABORTING;
    uvs__call_hook(server->dispatcher, options->on_abort, "(on_abort)");
  }
}

/* True if the slice ran out of time rather than of jobs. */
static bool run_slice(server_t* server) {
  uvs__runner_t* runner = &server->thread->runner;

  uvs__stack_accept_requests();
  run_state_hooks(server);
  uvs__runner_begin_slice(runner);
  if (uvs__host_check_due(server->host_check) <= server_now(server)) {
    uvs__pool_become_busy(server->dispatcher->pool, server->thread, false);
    uvs__host_check_run(server->host_check);
  }
  return uvs__dispatcher_run(server->dispatcher);
}

static void begin_pass(uvs__thread_t* thread) {
  uvs__runner_set_since(
      &thread->runner,
      uvs__usage_begin_pass(&thread->usage,
                            uvs__private_loop_handles(thread->slot.loop)));
}

/* One pass that does not block. */
static void run_loop_once(server_t* server) {
  uvs__thread_t* thread = server->thread;

  if (uvs__slot_loop_in_use(thread)) {
    uvs__pool_become_busy(server->dispatcher->pool, thread, false);
    begin_pass(thread);
    uvs__runner_enter(&thread->runner, uvs__loop_label, 0);
    uvs__trace_loop();
    uvs__private_loop_run_once(thread->slot.loop);
    uvs__trace_end();
    uvs__runner_leave(&thread->runner);
  } else if (uvs__private_loop_lent(thread->slot.loop)) {
    uvs__usage_end_passes(&thread->usage);
    /* A timer that the next task starts counts from this. */
    uv_update_time(&thread->slot.loop->uv);
  }
}

/* During a close, says whether the thread has anything left to wait for. False
 * if the threads are to end. */
static bool set_finished(server_t* server, bool finished) {
  return server->hooks_run_for == UVS_STATE_RUNNING ||
         uvs__lifecycle_set_finished(
             server->engine,
             &server->thread->participant,
             finished ? server->hooks_run_for : UVS_STATE_RUNNING);
}

/* The last look, after the thread has told others that it sleeps. */
static bool may_sleep(const server_t* server) {
  return !uvs__dispatcher_has_work(server->dispatcher) &&
         uvs__engine_state(server->engine) == server->hooks_run_for;
}

static uint64_t own_deadline(const server_t* server) {
  return uvs__earlier(
      uvs__timer_queue_next(&server->dispatcher->worker->timers),
      uvs__host_check_due(server->host_check));
}

/* Sleeps where none of the user's code can run. */
static void park(server_t* server, uint64_t deadline) {
  uvs__thread_t* thread = server->thread;
  uint64_t watched_until =
      uvs__idle_begin_park(thread, &server->dispatcher->pool->timers);

  deadline =
      uvs__earlier(deadline, uvs__earlier(watched_until, own_deadline(server)));
  deadline = uvs__clock_wake_time(&server->engine->clock, deadline);
  if (may_sleep(server) && deadline > thread->runner.now) {
    uvs__usage_sleep(&thread->usage);
    if (uvs__private_loop_lent(thread->slot.loop))
      uvs__private_loop_run(thread->slot.loop, deadline, NULL);
    else
      uvs__parker_wait(&thread->parker, deadline);
    uvs__dispatcher_note_sleep(
        server->dispatcher,
        uvs__usage_wake(&thread->usage) - thread->runner.now);
  } else {
    run_loop_once(server);
  }
  uvs__idle_end_park(thread, watched_until);
}

static void before_poll(void* arg) {
  server_t* server = arg;
  uvs__thread_t* thread = server->thread;

  if (uvs__thread_abandoned())
    uvs__thread_exit();

  begin_pass(thread);
  uvs__trace_poll(&thread->slot.loop->uv);

  /* With the user's last handle gone, it can park, and perhaps retire. */
  if (!uvs__slot_loop_in_use(thread))
    uv_stop(&thread->slot.loop->uv);
  /* After an abort, the user's handles no longer keep the threads. */
  if (server->hooks_run_for != UVS_STATE_RUNNING)
    set_finished(server,
                 server->hooks_run_for == UVS_STATE_ABORTING ||
                     !uvs__private_loop_alive(thread->slot.loop));
}

/* To the watchdog, each pass is a run of its own. */
static void after_poll(void* arg) {
  const server_t* server = arg;

  if (!uvs__runner_advance(&server->thread->runner, 2))
    uvs__thread_exit();
  uvs__trace_poll_end(&server->thread->slot.loop->uv);
}

/* Stays in uv_run(), as the thread of a plain loop does, until there is more to
 * do than the loop's own callbacks. */
static void run_loop_until(server_t* server, uint64_t deadline) {
  /* Entering and leaving the run, and two passes. */
  enum { STEPS_OF_A_WAKE = 6 };
  const uvs__pass_observer_t observer = {before_poll, after_poll, server};
  const uvs__clock_t* clock = &server->engine->clock;
  uvs__thread_t* thread = server->thread;
  uvs__runner_t* runner = &thread->runner;
  uint64_t start = uvs__runner_sequence(runner);
  uint64_t steps;

  uvs__runner_set_since(
      runner, uvs__usage_poll(&thread->usage, &thread->slot.loop->uv));
  uvs__runner_enter(runner, uvs__loop_label, 0);
  uvs__trace_loop();
  uvs__private_loop_run(
      thread->slot.loop, uvs__clock_wake_time(clock, deadline), &observer);
  uvs__trace_end();
  uvs__runner_leave(runner);

  /* The watchdog takes any step for progress. A thread that woke only to check
   * on the host made none, and would hide that the others are deadlocked. */
  steps = uvs__runner_sequence(runner) - start;
  if (uvs__clock_at(clock, uvs__usage_wake(&thread->usage)) >= deadline &&
      deadline <= uvs__host_check_due(server->host_check) &&
      uvs__host_check_due(server->host_check) != UVS__NEVER &&
      steps <= STEPS_OF_A_WAKE)
    uvs__usage_add_idle_steps(&thread->usage, steps);
}

static void poll_loop(server_t* server) {
  uvs__thread_t* thread = server->thread;
  uvs__pool_t* pool = server->dispatcher->pool;
  uint64_t deadline;
  bool sleeps;

  uvs__pool_become_busy(pool, thread, false);
  deadline = uvs__idle_begin_polling(thread, &pool->timers);
  deadline = uvs__earlier(deadline, own_deadline(server));
  /* After arming the parker: whoever turns stacks on later will wake it. */
  uvs__stack_accept_requests();
  sleeps = may_sleep(server);
  if (sleeps)
    run_loop_until(server, deadline);
  uvs__idle_end_polling(thread);

  uvs__dispatcher_reset_idle(server->dispatcher);
  if (!sleeps)
    run_loop_once(server);
}

static uint64_t retires_at(const server_t* server) {
  int32_t keep_alive_ms = uvs__thread_is_spare(server->thread)
                              ? SPARE_KEEP_ALIVE_MS
                              : server->engine->config.options.keep_alive_ms;

  if (!uvs__worker_may_retire(server->dispatcher->worker))
    return UVS__NEVER;
  return uvs__after_ms(uvs__dispatcher_idle_since(server->dispatcher),
                       (uint64_t) keep_alive_ms);
}

static bool try_to_retire(const server_t* server) {
  uvs__dispatcher_t* dispatcher = server->dispatcher;

  if (retires_at(server) > server_now(server))
    return false;

  uvs__dispatcher_reset_idle(dispatcher);
  return uvs__executor_refs(&dispatcher->worker->executor) == 0 &&
         !uvs__dispatcher_has_work(dispatcher) &&
         !uvs__pool_timers_unwatched(dispatcher->pool) &&
         uvs__slot_retire(server->thread);
}

/* False if the thread is to end. */
static bool wait_for_work(server_t* server) {
  if (uvs__slot_loop_in_use(server->thread)) {
    poll_loop(server);
  } else if (try_to_retire(server)) {
    return false;
  } else {
    set_finished(server, true);
    park(server, retires_at(server));
  }
  return set_finished(server, false);
}

/* False if the thread is to end. */
static bool run_slices(server_t* server) {
  while (!uvs__dispatcher_is_surplus(server->dispatcher) ||
         !uvs__slot_retire(server->thread)) {
    if (!run_slice(server))
      return true;
    run_loop_once(server);
  }
  return false;
}

void uvs__serve(uvs__dispatcher_t* dispatcher, uvs__host_check_t* host_check) {
  server_t server = {.dispatcher = dispatcher,
                     .thread = dispatcher->thread,
                     .engine = dispatcher->thread->threads->engine,
                     .host_check = host_check,
                     .hooks_run_for = UVS_STATE_RUNNING};

  uvs__dispatcher_reset_idle(dispatcher);
  while (wait_for_work(&server) && run_slices(&server))
    continue;
  uvs__pool_become_busy(dispatcher->pool, server.thread, false);
}
