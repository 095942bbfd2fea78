#include "exec/thread.h"

#include <stdio.h>

#include "base/alloc.h"
#include "exec/idle.h"
#include "exec/slot.h"

static void report_leak(const uv_handle_t* handle, void* arg) {
  const uvs__worker_t* worker = arg;
  uvs_event_t event = {.kind = UVS_EVENT_LEAKED_HANDLE,
                       .level = UVS_LEVEL_WARN,
                       .thread = worker->index};

  uvs__report(&worker->executor.crew->reporter,
              event,
              "thread %d is ending with a %s handle open, and closes it with "
              "no callback; close it in on_shutdown or on_abort",
              worker->index,
              uv_handle_type_name(uv_handle_get_type(handle)));
}

static void forget_loop(uvs__worker_t* worker) {
  worker->loop = NULL;
  uvs__self.loop = NULL;
}

/* For a thread that the host has written off. The user may have freed the
 * handles by now, so the loop stays as it is. */
static void slip_away(uvs__worker_t* worker) {
  uvs__bell_silence(&worker->bell);
  if (worker->loop != NULL)
    uvs__bury(&worker->loop->grave);
  uvs__release(&worker->executor.crew->refs);
}

static void depart(uvs__worker_t* worker) {
  uvs__usage_end(&worker->usage, false);
  uvs__bell_silence(&worker->bell);

  if (worker->loop != NULL) {
    uvs__stage_enter(&worker->stage, uvs__loop_label);
    uvs__private_loop_close(worker->loop, report_leak, worker);
    forget_loop(worker);
    if (!uvs__stage_try_leave(&worker->stage)) {
      slip_away(worker);
      return;
    }
  }

  uvs__self.worker = NULL;
  uvs__slot_vacate(worker);
}

static int set_up_thread(uvs__worker_t* worker) {
  const uvs_options_t* options = &worker->executor.crew->options;
  char suffix[12];
  int err;

  snprintf(suffix, sizeof(suffix), "%d", worker->index);
  uvs__thread_set_name(options->name, suffix);

  err = options->nice != 0 ? uvs__thread_set_nice(options->nice) : 0;
  if (err != 0 || options->on_thread_start == NULL)
    return err;

  uvs__stage_enter(&worker->stage, "(on_thread_start)");
  err =
      options->on_thread_start(&worker->loop->uv, worker->index, options->data);
  uvs__stage_leave(&worker->stage);
  return err > 0 ? UV_EINVAL : err;
}

static void live(void* arg) {
  uvs__worker_t* worker = arg;
  int err;

  uvs__self.worker = worker;
  uvs__self.loop = &worker->loop->uv;
  worker->bell.async = &worker->loop->async;
  while (!uvs__list_empty(&worker->guests))
    uvs__loop_adopt(UVS__CONTAINER_OF(
        uvs__list_pop(&worker->guests), uvs__loop_t, sibling));

  err = set_up_thread(worker);
  if (err != 0) {
    uvs__self.worker = NULL;
    uvs__slot_degrade(worker, err, "failed to start");
  } else {
    uvs__slot_started(worker);
    uvs__worker_serve(worker);
    uvs__worker_call_hook(worker,
                          worker->executor.crew->options.on_thread_stop,
                          "(on_thread_stop)");
  }
  depart(worker);
}

static bool may_restart(const uvs__worker_t* worker) {
  int32_t policy = worker->executor.crew->options.restart_policy;

  return policy == UVS_RESTART_ALWAYS ||
         (policy == UVS_RESTART_ONCE && !worker->restarted);
}

/* The successor first joins this thread, so the worker is still ours. */
static int restart(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  const char* label = uvs__stage_label(&worker->stage);
  uvs_event_t event = {.kind = UVS_EVENT_THREAD_RESTARTED,
                       .level = UVS_LEVEL_ERROR,
                       .thread = worker->index,
                       .label = label};
  bool adopts = worker->loop != NULL;
  int err = adopts ? 0 : uvs__private_loop_create(&worker->loop);

  if (err == 0)
    err = uvs__slot_replace(worker);
  if (err != 0)
    return err;

  if (adopts)
    uvs__list_splice(&worker->guests, &uvs__self.loops);
  worker->restarted = true;
  uvs__crew_count(crew, UVS__THREADS_RESTARTED, 1);
  uvs__report(
      &crew->reporter,
      event,
      "thread %d died in %s and was replaced, %s; look there for "
      "pthread_exit() or pthread_cancel()",
      worker->index,
      label != NULL ? label : "a task with no label",
      adopts ? "with its loop intact" : "but its loop and handles are lost");
  return 0;
}

/* pthread_exit() or pthread_cancel() has ended the thread in user code. */
static void on_death(void* arg) {
  uvs__worker_t* worker = arg;
  uvs__crew_t* crew = worker->executor.crew;
  uvs__stage_t* stage = &worker->stage;
  bool in_hook;
  int err = UV_ESRCH;

  /* From here on it is an outsider, and queues nothing for itself. */
  uvs__thread_allow_cancel(false);
  uvs__self.worker = NULL;
  uvs__self.running = NULL;
  uvs__usage_end(&worker->usage, true);
  if (!uvs__stage_try_leave(stage)) {
    slip_away(worker);
    return;
  }

  /* A successor would run the same hook, and die in it too. */
  in_hook = stage->act == UVS__ACT_NONE && stage->serial == NULL &&
            !worker->loop->running;

  uvs__bell_silence(&worker->bell);
  if (worker->loop->running) {
    /* libuv keeps pointers into this stack, so the loop can never be run or
     * closed; and the global pool may still write to it. */
    uvs__bury(&worker->loop->grave);
    forget_loop(worker);
  }

  if (uvs__worker_life(worker) == UVS__LIVE &&
      uvs__crew_state(crew) < UVS_STATE_TIDYING) {
    if (!in_hook && may_restart(worker))
      err = restart(worker);
    if (err != 0)
      uvs__slot_degrade(worker, err, "died and was not replaced");
  }

  uvs__stage_unwind(stage);
  uvs__pool_review(crew);
  if (err != 0)
    depart(worker);
}

void uvs__worker_main(void* arg) {
  uvs__worker_t* worker = arg;

  uvs__thread_allow_cancel(false);
  uvs__slot_occupy(worker);
  uvs__stage_publish_time(&worker->stage, uvs__usage_begin(&worker->usage));
  uvs__thread_guard(live, on_death, worker);
}
