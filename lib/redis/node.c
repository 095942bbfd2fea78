/* Opening a node, and its thread.
 *
 * The thread is not one of the scheduler's: a long job there would hold up the
 * very renewals that keep other nodes from claiming it. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "redis/add.h"
#include "redis/close.h"
#include "redis/intake.h"
#include "redis/options.h"
#include "redis/outcome.h"
#include "redis/report.h"
#include "redis/session.h"

enum { LONGEST_TICK_MS = 250 };

typedef struct {
  uvs_redis_t* node;
  uvs_redis_t** result;
  uv_sem_t attached;
  int err;
} launch_t;

/* A renewal is then at most half of the idle time after the last. */
static uint64_t renewal_age_ms(const uvs_redis_t* node) {
  return (uint64_t) node->options.claim_idle_ms / 4;
}

/* Outcomes go first, so the server never counts more jobs than we have. */
static void pump(uv_prepare_t* handle) {
  uvs_redis_t* node = handle->data;

  uvs__redis_session_check(node);
  if (node->session.state == UVS__REDIS_UP) {
    uvs__redis_outcomes_send(node);
    uvs__redis_intake_step(node);
    uvs__redis_adds_send(node);
  }
  uvs__redis_session_recover(node);
  uvs__redis_close_step(node);
}

static void on_tick(uv_timer_t* timer) {
  uvs_redis_t* node = timer->data;

  uvs__redis_session_tick(node);
  if (node->session.state == UVS__REDIS_UP)
    uvs__redis_renew(node, renewal_age_ms(node));
  uvs__redis_intake_sweep(node);
}

static void destroy(uvs_redis_t* node) {
  uvs_promise_settle(node->ready_promise, UV_ECANCELED, NULL, NULL);
  uvs_promise_release(node->ready_promise);
  uvs_future_release(node->ready);
  uvs_promise_release(node->closing.promise);
  uvs_future_release(node->closing.future);
  uvs__redis_meters_destroy(node);
  uvs_sched_release(node->sched);
  free(node->strings);
  free(node);
}

static void serve(uvs_redis_t* node) {
  uvs_promise_t* closed = node->closing.promise;
  int status;

  uv_prepare_init(&node->loop, &node->pump);
  node->pump.data = node;
  uv_prepare_start(&node->pump, pump);
  uv_timer_init(&node->loop, &node->tick);
  node->tick.data = node;
  uv_timer_start(&node->tick, on_tick, node->tick_ms, node->tick_ms);
  uvs__redis_session_start(node);

  uv_run(&node->loop, UV_RUN_DEFAULT);
  uv_loop_close(&node->loop);

  status = node->closing.status;
  uvs_promise_retain(closed);
  destroy(node);
  uvs_promise_settle(closed, status, NULL, NULL);
  uvs_promise_release(closed);
}

static void thread_main(void* arg) {
  launch_t* launch = arg;
  uvs_redis_t* node = launch->node;
  int err = uv_loop_init(&node->loop);

  pthread_detach(pthread_self());
  if (err == 0) {
    err = uvs_loop_attach(&node->executor, &node->loop);
    if (err != 0) {
      uv_run(&node->loop, UV_RUN_DEFAULT);
      uv_loop_close(&node->loop);
    }
  }

  if (err == 0)
    *launch->result = node;
  launch->err = err;
  uv_sem_post(&launch->attached);
  if (err == 0)
    serve(node);
}

/* It takes none of the program's signals, nor the SIGPIPE of hiredis. */
static int start_thread(uvs_redis_t* node, uvs_redis_t** result) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
  launch_t launch = {.node = node, .result = result};
  sigset_t blocked;
  sigset_t saved;
  uv_thread_t thread;
  int err = uv_sem_init(&launch.attached, 0);

  if (err != 0)
    return err;

  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved);
  err = uv_thread_create(&thread, thread_main, &launch);
  pthread_sigmask(SIG_SETMASK, &saved, NULL);

  if (err == 0) {
    uv_sem_wait(&launch.attached);
    err = launch.err;
  }
  uv_sem_destroy(&launch.attached);
  return err;
}

/* Never shared, not even by containers with one host name and process id: a
 * node deletes its consumer when it leaves. */
static int name_consumer(uvs_redis_t* node) {
  char host[UV_MAXHOSTNAMESIZE];
  size_t size = sizeof(host);
  uint64_t salt = 0;
  int err = uv_os_gethostname(host, &size);

  if (err == 0)
    err = uv_random(NULL, NULL, &salt, sizeof(salt), 0, NULL);
  if (err == 0)
    snprintf(node->consumer,
             sizeof(node->consumer),
             "%s:%d:%016" PRIx64,
             host,
             (int) uv_os_getpid(),
             salt);
  return err;
}

static int init(uvs_redis_t* node, const uvs_redis_options_t* options) {
  int err = uvs__redis_options_copy(node, options);

  if (err != 0)
    return err;

  node->tick_ms = renewal_age_ms(node);
  if (node->tick_ms > LONGEST_TICK_MS)
    node->tick_ms = LONGEST_TICK_MS;
  TAILQ_INIT(&node->running);
  TAILQ_INIT(&node->ended);
  TAILQ_INIT(&node->told);
  TAILQ_INIT(&node->unsent);
  TAILQ_INIT(&node->sent);
  uvs__redis_intake_init(node);
  uvs__redis_intake_sweep(node);

  err = name_consumer(node);
  if (err == 0)
    err = uvs_promise_create(&node->ready_promise, &node->ready);
  if (err == 0)
    err = uvs_promise_create(&node->closing.promise, &node->closing.future);
  return err != 0 ? err : uvs__redis_meters_create(node);
}

int uvs_redis_open(uvs_redis_t** node,
                   uvs_sched_t* sched,
                   const uvs_redis_options_t* options) {
  const char* problem;
  uvs_redis_t* made;
  int err;

  if (node == NULL || sched == NULL || options == NULL)
    return UV_EINVAL;

  problem = uvs__redis_options_problem(options);
  if (problem != NULL) {
    uvs__redis_report(sched, options, UVS_REDIS_REFUSED, "%s", problem);
    return UV_EINVAL;
  }

  made =
      calloc(1, sizeof(*made) + options->stream_count * sizeof(*made->sources));
  if (made == NULL)
    return UV_ENOMEM;

  uvs_sched_retain(sched);
  made->sched = sched;
  err = init(made, options);
  if (err == 0)
    err = start_thread(made, node);
  if (err != 0)
    destroy(made);
  return err;
}

uvs_future_t* uvs_redis_ready(const uvs_redis_t* node) {
  return node != NULL ? node->ready : NULL;
}
