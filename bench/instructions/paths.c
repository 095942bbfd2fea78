/* The hot paths, for callgrind to count. The threads take turns, never spin and
 * see a clock that stands still, so each run executes the same instructions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uvsched.h>
#include <valgrind/callgrind.h>

/* Enough to make the cost of waking a thread vanish, and within the bound. */
enum { COUNT = 20000 };

static uvs_executor_t* pool;
static uvs_executor_t* host;
static uvs_task_t tasks[COUNT + 1];
static uv_work_t requests[COUNT];
static uv_sem_t worker_may_start;
static uv_sem_t worker_waits;
static int runs;
static int dones;

uint64_t uv_hrtime(void) {
  return UINT64_C(1) << 40;
}

static void check(int err) {
  if (err != 0) {
    fprintf(stderr, "%s\n", uv_strerror(err));
    exit(EXIT_FAILURE);
  }
}

/* Starts or stops counting on the calling thread. */
static void toggle(void) {
  CALLGRIND_TOGGLE_COLLECT;
}

static void start_worker(uvs_task_t* task) {
  (void) task;
  uv_sem_post(&worker_waits);
  uv_sem_wait(&worker_may_start);
  toggle();
}

static void count_run(void) {
  if (++runs == COUNT) {
    toggle();
    uv_sem_post(&worker_waits);
  }
}

static void run_post(uvs_task_t* task) {
  (void) task;
  count_run();
}

static int run_work(uvs_task_t* task) {
  (void) task;
  count_run();
  return 0;
}

static void run_request(uv_work_t* request) {
  (void) request;
  count_run();
}

static void count_done(uvs_task_t* task, int status) {
  (void) task, (void) status;
  dones++;
}

static void count_after_work(uv_work_t* request, int status) {
  (void) request, (void) status;
  dones++;
}

static void post(void) {
  for (int i = 0; i < COUNT; i++)
    check(uvs_post(pool, &tasks[i], run_post));
}

static void submit(void) {
  for (int i = 0; i < COUNT; i++)
    check(uvs_submit(pool, &tasks[i], run_work, count_done));
}

static void queue_work(void) {
  for (int i = 0; i < COUNT; i++)
    check(uvs_queue_work(pool, uv_default_loop(), &requests[i], run_request,
                         count_after_work));
}

static void post_again(uvs_task_t* task) {
  count_run();
  if (runs < COUNT)
    check(uvs_post(pool, task, post_again));
}

static void hop(void) {
  check(uvs_post(pool, &tasks[0], post_again));
}

static uint64_t distant_ms(int index) {
  return 60000 + (uint64_t) index * 7919 % 60000;
}

static void timer(void) {
  for (int i = 0; i < COUNT; i++)
    check(uvs_schedule(host, &tasks[i], NULL, count_done, distant_ms(i)));
  for (int i = 0; i < COUNT; i++)
    check(uvs_reschedule(&tasks[i], distant_ms(i * 31)));
  for (int i = 0; i < COUNT; i++)
    check(uvs_cancel(&tasks[i]));
}

typedef struct {
  const char* name;
  void (*produce)(void);
  int runs;
  int dones;
} path_t;

/* On the host loop, where a server makes such calls. */
static void produce(uvs_task_t* task) {
  const path_t* path = task->data;

  toggle();
  path->produce();
  toggle();

  if (path->runs > 0) {
    uv_sem_post(&worker_may_start);
    uv_sem_wait(&worker_waits);
  }
  toggle();
}

static void count(const path_t* path) {
  const uvs_options_t options = {.threads = 1, .spin_us = UVS_OFF};
  uvs_task_t producer = {.data = (void*) path};
  uvs_sched_t* sched;

  check(uv_sem_init(&worker_may_start, 0));
  check(uv_sem_init(&worker_waits, 0));
  check(uvs_sched_create(&sched, &options));
  pool = uvs_pool(sched);
  host = uvs_host(sched);

  check(uvs_post(pool, &tasks[COUNT], start_worker));
  uv_sem_wait(&worker_waits);
  check(uvs_post(host, &producer, produce));
  check(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
  toggle();

  check(runs == path->runs && dones == path->dones ? 0 : UV_EPROTO);
  printf("%d\n", COUNT);
}

int main(int argc, char** argv) {
  static const path_t paths[] = {{"post", post, COUNT, 0},
                                 {"submit", submit, COUNT, COUNT},
                                 {"queue_work", queue_work, COUNT, COUNT},
                                 {"hop", hop, COUNT, 0},
                                 {"timer", timer, 0, COUNT}};

  for (size_t i = 0; argc == 2 && i < sizeof(paths) / sizeof(*paths); i++) {
    if (strcmp(argv[1], paths[i].name) == 0) {
      count(&paths[i]);
      return EXIT_SUCCESS;
    }
  }
  fprintf(stderr, "usage: %s PATH\n", argv[0]);
  return 2;
}
