/* The scenario of what a request does to its loop, on several threads. */
#include "script.h"

enum { THREADS = 3, LOOPS_EACH = 5, CHAINS = 8, STATS_EACH = 400 };

typedef struct {
  uv_thread_t thread;
  int submitted;
  int answered;
  int handles;
  int busy_closes;
} runner_t;

static void count_handle(uv_handle_t* handle, void* arg) {
  (void) handle;
  ((runner_t*) arg)->handles++;
}

static void stat_again(uv_fs_t* req) {
  runner_t* runner = req->data;
  uv_thread_t self = uv_thread_self();

  MUST(uv_thread_equal(&self, req->loop->data));
  MUST(req->result == 0 && strcmp(req->path, ".") == 0);
  uv_fs_req_cleanup(req);
  runner->answered++;
  if (runner->submitted % STATS_EACH == 0) {
    free(req);
    return;
  }
  runner->submitted++;
  MUST(uv_fs_stat(req->loop, req, ".", stat_again) == 0);
}

/* Each loop is closed and freed right after its last callback. */
static void run_loops(void* arg) {
  runner_t* runner = arg;
  uv_thread_t self = uv_thread_self();

  for (int i = 0; i < LOOPS_EACH; i++) {
    uv_loop_t* own = calloc(1, sizeof(*own));

    MUST(own != NULL && uv_loop_init(own) == 0);
    own->data = &self;
    for (int chain = 0; chain < CHAINS; chain++, runner->submitted++) {
      uv_fs_t* req = malloc(sizeof(*req));

      MUST(req != NULL);
      req->data = runner;
      MUST(uv_fs_stat(own, req, ".", stat_again) == 0);
    }
    uv_walk(own, count_handle, runner);
    runner->busy_closes += uv_loop_close(own) == UV_EBUSY;
    MUST(uv_run(own, UV_RUN_DEFAULT) == 0 && uv_loop_close(own) == 0);
    free(own);
  }
}

static void stat_then_stop(uv_fs_t* req) {
  uv_loop_t* loop = req->loop;
  int* left = req->data;

  uv_fs_req_cleanup(req);
  if (--*left > 0)
    MUST(uv_fs_stat(loop, req, ".", stat_then_stop) == 0);
}

static void run_given_loop(void* loop) {
  MUST(uv_run(loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(loop) == 0);
}

static void close_any(uv_handle_t* handle, void* arg) {
  (void) arg;
  uv_close(handle, NULL);
}

/* The loop is set up here, walked, and then run and closed by another thread.
 */
static void hand_a_loop_over(void) {
  int left = 3;
  uv_fs_t req = {.data = &left};
  uv_thread_t thread;
  uv_loop_t own;

  MUST(uv_loop_init(&own) == 0);
  MUST(uv_fs_stat(&own, &req, ".", stat_then_stop) == 0);
  uv_walk(&own, close_any, NULL);
  MUST(uv_thread_create(&thread, run_given_loop, &own) == 0);
  MUST(uv_thread_join(&thread) == 0);
  printf("handed over: %d left\n", left);
}

void scenario_loops(void) {
  runner_t runners[THREADS] = {0};

  for (int i = 0; i < THREADS; i++)
    MUST(uv_thread_create(&runners[i].thread, run_loops, &runners[i]) == 0);
  for (int i = 0; i < THREADS; i++) {
    MUST(uv_thread_join(&runners[i].thread) == 0);
    printf("answered %d of %d; %d handles; %d closes refused\n",
           runners[i].answered,
           runners[i].submitted,
           runners[i].handles,
           runners[i].busy_closes);
  }
  hand_a_loop_over();
}
