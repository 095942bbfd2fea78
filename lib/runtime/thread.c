#include "runtime/thread.h"

#include <stdio.h>

#include "os/stack.h"
#include "runtime/runtime.h"
#include "runtime/serve.h"
#include "watch/alerts.h"
#include "watch/leaks.h"
#include "watch/sample.h"

static uvs__runtime_t* runtime_of(const uvs__thread_t* thread) {
  return UVS__CONTAINER_OF(thread->threads, uvs__runtime_t, threads);
}

static void report_leaks(uv_loop_t* loop, void* arg) {
  const uvs__thread_t* thread = arg;

  uvs__report_leaks(
      &thread->threads->engine->config.reporter, thread->index, loop);
}

static void leak_loop(uvs__thread_t* thread) {
  if (thread->slot.loop != NULL)
    uvs__private_loop_leak(thread->slot.loop);
  uvs__slot_forget_loop(thread);
}

/* The user may have freed the handles by now, so the loop stays as it is. */
static void end_abandoned(uvs__thread_t* thread) {
  uvs__self_stop_serving();
  leak_loop(thread);
  uvs__release(&thread->threads->engine->refs);
}

/* Other threads call back the requests that were made on a degraded slot's
 * loop, and each of those points to it. So that loop outlasts its thread. */
static void close_loop(uvs__thread_t* thread) {
  uvs__private_loop_t* loop = thread->slot.loop;

  if (!uvs__private_loop_drain(
          loop, uvs__thread_abandoned, report_leaks, thread))
    return;

  if (uvs__slot_state(thread) == UVS__SLOT_DEGRADED)
    uvs__per_thread_of(thread)->last_loop = loop;
  else
    uvs__private_loop_close(loop);
  uvs__slot_forget_loop(thread);
}

static void end_thread(uvs__thread_t* thread) {
  uvs__usage_end(&thread->usage, false);
  uvs__parker_quiesce(&thread->parker);

  if (thread->slot.loop != NULL) {
    uvs__runner_enter(&thread->runner, uvs__loop_label, 0);
    close_loop(thread);
    if (!uvs__runner_advance(&thread->runner, 1)) {
      end_abandoned(thread);
      return;
    }
  }

  uvs__self_stop_serving();
  uvs__self_forget_runner();
  uvs__slot_vacate(thread);
}

static int set_up_thread(uvs__thread_t* thread) {
  const uvs_options_t* options = &thread->threads->engine->config.options;
  char suffix[12];
  int err;

  snprintf(suffix, sizeof(suffix), "%d", thread->index);
  uvs__thread_set_name(options->name, suffix);
  uvs__stack_accept_requests();

  err = options->nice != 0 ? uvs__thread_set_nice(options->nice) : 0;
  if (err != 0 || options->on_thread_start == NULL)
    return err;

  uvs__runner_enter(&thread->runner,
                    "(on_thread_start)",
                    (uintptr_t) options->on_thread_start);
  err = options->on_thread_start(
      uvs__private_loop_lend(thread->slot.loop), thread->index, options->data);
  uvs__runner_leave(&thread->runner);
  return err > 0 ? UV_EINVAL : err;
}

static void run_thread(void* arg) {
  uvs__thread_t* thread = arg;
  uvs__runtime_t* runtime = runtime_of(thread);
  uvs__engine_t* engine = &runtime->engine;
  uvs__dispatcher_t* dispatcher = &uvs__per_thread_of(thread)->dispatcher;
  int err;

  uvs__self_begin_serving(
      (uvs__self_t){.engine = engine,
                    .worker = engine->workers[thread->index],
                    .counters = &thread->counters,
                    .local_queue = &thread->local_queue,
                    .participant = &thread->participant,
                    .index = thread->index,
                    .runner = &thread->runner});
  if (thread->slot.loop != NULL)
    uvs__slot_adopt_loop(thread);

  err = set_up_thread(thread);
  if (err != 0) {
    uvs__self_stop_serving();
    uvs__slot_degrade(thread, err, "failed to start");
  } else {
    uvs__idle_search(thread);
    uvs__slot_started(thread);
    uvs__serve(dispatcher, &runtime->host_check);
    uvs__call_hook(
        dispatcher, engine->config.options.on_thread_stop, "(on_thread_stop)");
  }
  end_thread(thread);
}

static bool may_restart(const uvs__thread_t* thread) {
  int32_t policy = thread->threads->engine->config.options.restart_policy;

  return policy == UVS_RESTART_ALWAYS || uvs__thread_is_spare(thread) ||
         (policy == UVS_RESTART_ONCE && !thread->slot.restarted);
}

/* The successor first joins this thread, so the slot is still ours. */
static int restart(uvs__thread_t* thread, bool loop_lost) {
  uvs__engine_t* engine = thread->threads->engine;
  int err = uvs__slot_replace(thread);

  if (err != 0)
    return err;

  uvs__engine_count(engine, UVS__THREADS_RESTARTED, 1);
  uvs__alert_restarted(thread, loop_lost);
  return 0;
}

/* On a private thread, the only internal jobs are executors' drivers. */
static void unwind_runner(uvs__thread_t* thread) {
  uvs__job_t* driver = uvs__runner_unwind(&thread->runner);

  if (driver != NULL)
    driver->executor->ops->end_run(driver);
}

/* The thread has exited or been cancelled in the user's code. */
static void on_death(void* arg) {
  uvs__thread_t* thread = arg;
  uvs__engine_t* engine = thread->threads->engine;
  bool in_loop = thread->slot.loop != NULL && thread->slot.loop->running;
  bool in_hook;
  int err = UV_ESRCH;

  uvs__thread_allow_cancel(false);
  uvs__self_stop_serving();
  uvs__usage_end(&thread->usage, true);
  uvs__subject_set(&thread->subject, NULL);
  uvs__idle_forget(thread);
  uvs__parker_quiesce(&thread->parker);
  if (!uvs__runner_advance(&thread->runner, 1)) {
    end_abandoned(thread);
    return;
  }

  /* libuv keeps pointers into this stack, so the loop can never be run or
   * closed; and the global pool may still write to it. */
  if (in_loop)
    leak_loop(thread);

  /* A successor would run the same hook, and die in it too. */
  in_hook = thread->runner.call.kind == UVS__CALL_NONE &&
            thread->runner.internal == NULL && !in_loop;
  if (uvs__lifecycle_set_finished(
          engine, &thread->participant, UVS_STATE_RUNNING) &&
      uvs__slot_state(thread) == UVS__SLOT_LIVE) {
    if (!in_hook && may_restart(thread))
      err = restart(thread, in_loop);
    if (err != 0)
      uvs__slot_degrade(thread, err, "died and was not replaced");
  }

  unwind_runner(thread);
  uvs__pool_recheck(uvs__pool_of(engine));
  if (err != 0)
    end_thread(thread);
  else
    uvs__self_forget_runner();
}

void uvs__thread_main(void* arg) {
  uvs__thread_t* thread = arg;

  uvs__thread_allow_cancel(false);
  uvs__thread_set_signal_mask(
      &thread->threads->engine->config.thread_attributes);
  uvs__slot_occupy(thread);
  uvs__runner_set_since(&thread->runner, uvs__usage_begin(&thread->usage));
  uvs__thread_guard(run_thread, on_death, thread);
}

void uvs__threads_abandon(uvs__threads_t* threads,
                          void (*on_abandoned)(uvs__thread_t* thread)) {
  uvs__engine_t* engine = threads->engine;
  const int count = uvs__engine_high_water(engine);
  bool abandoned[UVS__MOST_THREADS + UVS__MOST_JOINS];

  uvs__lifecycle_give_up(engine);

  /* All first: what follows wakes idle threads, which would then look stuck. */
  for (int i = 0; i < count; i++)
    abandoned[i] = uvs__slot_abandon(threads->all[i]);

  for (int i = 0; i < count; i++) {
    if (!abandoned[i])
      continue;

    on_abandoned(threads->all[i]);
    unwind_runner(threads->all[i]);
    engine->workers[i]->ops->wake(engine->workers[i]);
    uvs__lifecycle_remove_thread(engine, &threads->all[i]->participant, true);
  }
  uvs__lifecycle_advance(engine);
}
