/* Opening a node, and its thread.
 *
 * The thread is not one of the scheduler's: a long job there would hold up the
 * very renewals that keep other nodes from claiming it. */
#include "redis/node.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "redis/options.h"
#include "redis/outcome.h"

typedef struct {
  uvs_redis_t* node;
  uvs_redis_t** result;
  uv_sem_t attached;
  int err;
} launch_t;

static void close_handles(uvs_redis_t* node) {
  uvs__redis_session_close(node);
  uvs__redis_leases_close(node);
  uvs__redis_resolver_close(&node->resolver);
  uv_close((uv_handle_t*) &node->tick, NULL);
  uv_close((uv_handle_t*) &node->step, NULL);
  uvs_executor_close(node->executor, NULL, NULL);
}

/* The loop's other callbacks only record what happened. Acting on it all here,
 * just before the loop would wait, gathers commands into batches. */
static void on_step(uv_prepare_t* handle) {
  uvs_redis_t* node = handle->data;

  uvs__redis_session_receive(node);
  uvs__redis_outcomes_collect(node);
  /* Leaving waits for every answer, so on a slow link renewals would never let
   * it end. */
  if (node->session.state == UVS__REDIS_UP &&
      node->closing.stage != UVS__REDIS_LEAVING) {
    uvs__redis_outcomes_send(node);
    uvs__redis_leases_step(node);
    uvs__redis_reader_step(node);
    uvs__redis_producer_send(node);
  }
  uvs__redis_session_flush(node);
  if (uvs__redis_close_step(node))
    close_handles(node);
}

static void on_tick(uv_timer_t* timer) {
  uvs_redis_t* node = timer->data;

  uvs__redis_session_tick(node);
  uvs__redis_producer_tick(node);
  uvs__redis_claims_tick(node);
  uvs__redis_jobs_tick(node);
}

static void destroy(uvs_redis_t* node) {
  uvs_promise_settle(node->ready_promise, UV_ECANCELED, NULL, NULL);
  uvs_promise_release(node->ready_promise);
  uvs_future_release(node->ready);
  uvs_promise_release(node->closing.promise);
  uvs_future_release(node->closing.future);
  uvs__redis_meters_destroy(node);
  uvs__redis_jobs_destroy(node);
  uvs__redis_tls_close(&node->tls);
  uvs_sched_release(node->sched);
  uvs_free(node->config.strings);
  uvs_free(node);
}

static void serve(uvs_redis_t* node) {
  uvs_promise_t* closed = node->closing.promise;
  uint64_t tick_ms = node->config.tick_ms;
  bool used_tls = node->config.url.tls;
  int status;

  uv_prepare_init(&node->loop, &node->step);
  node->step.data = node;
  uv_prepare_start(&node->step, on_step);
  uv_timer_init(&node->loop, &node->tick);
  node->tick.data = node;
  uv_timer_start(&node->tick, on_tick, tick_ms, tick_ms);
  uvs__redis_resolver_init(&node->resolver, node->executor);
  uvs__redis_leases_start(node);
  uvs__redis_session_start(node);

  uv_run(&node->loop, UV_RUN_DEFAULT);
  uv_loop_close(&node->loop);

  status = node->closing.status;
  uvs_promise_retain(closed);
  destroy(node);
  if (used_tls)
    uvs__redis_tls_leave_thread();
  uvs_promise_settle(closed, status, NULL, NULL);
  uvs_promise_release(closed);
}

static int attach_loop(uvs_redis_t* node) {
  int err = uv_loop_init(&node->loop);

  /* Before 1.51, libuv leaves its descriptor open when it fails part way. */
  if (err != 0) {
    if (uv_backend_fd(&node->loop) > 0)
      close(uv_backend_fd(&node->loop));
    return err;
  }

  err = uvs_loop_attach(&node->executor, &node->loop);
  if (err != 0) {
    uv_run(&node->loop, UV_RUN_DEFAULT);
    uv_loop_close(&node->loop);
  }
  return err;
}

static void thread_main(void* arg) {
  launch_t* launch = arg;
  uvs_redis_t* node = launch->node;
  int err = attach_loop(node);

  pthread_detach(pthread_self());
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

static int configure(uvs_redis_t* node,
                     const uvs_redis_options_t* options,
                     const uvs_redis_server_t* server) {
  uvs__redis_error_t error = {0};
  const char* problem = NULL;
  int err = uvs__redis_configure(node, options, server, &problem);

  if (err == 0 && node->config.url.tls) {
    uvs__redis_tls_init(&node->tls, &node->config.server, &error);
    err = error.status;
    problem = err != 0 ? error.text : NULL;
  }
  if (problem != NULL)
    uvs__redis_report_bad_options(node->sched, options, problem);
  return err;
}

static int init(uvs_redis_t* node) {
  int err = uvs__redis_jobs_init(node);

  node->network = (uvs__redis_network_t){
      .loop = &node->loop, .resolver = &node->resolver, .tls = &node->tls};
  uvs__redis_producer_init(node);
  uvs__redis_reader_init(node);

  if (err == 0)
    err = uvs_promise_create(&node->ready_promise, &node->ready);
  if (err == 0)
    err = uvs__redis_close_init(node);
  return err != 0 ? err : uvs__redis_meters_create(node);
}

int uvs_redis_open_ex(uvs_redis_t** node,
                      uvs_sched_t* sched,
                      const uvs_redis_options_t* options,
                      const uvs_redis_server_t* server) {
  static const uvs_redis_server_t plain = {.url = NULL};
  const char* problem;
  uvs_redis_t* made;
  size_t size;
  int err;

  if (node == NULL || sched == NULL || options == NULL)
    return UV_EINVAL;
  if (server == NULL)
    server = &plain;

  problem = uvs__redis_options_problem(options, server);
  if (problem != NULL) {
    uvs__redis_report_bad_options(sched, options, problem);
    return UV_EINVAL;
  }

  size = sizeof(*made) + options->stream_count * sizeof(*made->streams);
  made = uvs_malloc(size);
  if (made == NULL)
    return UV_ENOMEM;

  memset(made, 0, size);
  uvs_sched_retain(sched);
  made->sched = sched;
  err = configure(made, options, server);
  if (err == 0)
    err = init(made);
  if (err == 0)
    err = start_thread(made, node);
  if (err != 0)
    destroy(made);
  return err;
}

int uvs_redis_open(uvs_redis_t** node,
                   uvs_sched_t* sched,
                   const uvs_redis_options_t* options) {
  return uvs_redis_open_ex(node, sched, options, NULL);
}

uvs_future_t* uvs_redis_ready(const uvs_redis_t* node) {
  return node != NULL ? node->ready : NULL;
}
