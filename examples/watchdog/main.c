/* Five faults, and what the scheduler says of each. Each lasts until it has
 * been reported; in a real program the report is all that happens. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <uvsched.h>

static uvs_sched_t* sched;
static uvs_task_t tasks[2];
static int running;

/* Semaphores, as a mutex could not be unlocked for its owner. */
static uv_sem_t accounts[2];
static uv_barrier_t both_hold_one;
static uv_sem_t stall_reported;

static void next_scene(void);

static void check(int err) {
  if (err == 0)
    return;
  fprintf(stderr, "watchdog: %s\n", uv_strerror(err));
  exit(1);
}

static void on_done(uvs_task_t* task, int status) {
  printf("  done: %s, %s\n", task->label, status ? uv_err_name(status) : "ok");
  if (--running == 0)
    next_scene();
}

static void start(uvs_executor_t* on, const char* label, uvs_work_cb work) {
  static uint64_t request_id = 1000;
  uvs_task_t* task = &tasks[running++];

  uvs_context_set(++request_id);
  *task = (uvs_task_t){.label = label};
  check(uvs_submit(on, task, work, on_done));
}

static int search_for_ever(uvs_task_t* task) {
  while (!uvs_cancelled(task))
    continue;
  return UV_ECANCELED;
}

static int transfer(uvs_task_t* task) {
  ptrdiff_t from = task - tasks;

  uv_sem_wait(&accounts[from]);
  uv_barrier_wait(&both_hold_one);
  uv_sem_wait(&accounts[1 - from]); /* the stacks lead here */
  uv_sem_post(&accounts[1 - from]);
  uv_sem_post(&accounts[from]);
  return 0;
}

static int call_plugin(uvs_task_t* task) {
  (void) task;
  pthread_exit(NULL);
}

static int block_the_host(uvs_task_t* task) {
  (void) task;
  uv_sem_wait(&stall_reported);
  return 0;
}

static int forget_timer(uvs_task_t* task) {
  static uv_timer_t timer;

  (void) task;
  return uv_timer_init(uvs_current_loop(), &timer);
}

static void on_event(const uvs_event_t* event, void* data) {
  (void) data;
  printf("  event: %s\n", event->message);

  if (event->kind == UVS_EVENT_SLOW_TASK && running == 1)
    uvs_cancel(&tasks[0]);
  else if (event->kind == UVS_EVENT_DEADLOCK_SUSPECTED)
    uv_sem_post(&accounts[0]);
  else if (event->kind == UVS_EVENT_HOST_STALLED)
    uv_sem_post(&stall_reported);
}

static void print_totals(void) {
  uvs_stats_t stats;

  uvs_sched_stats(sched, &stats);
  printf("\nslow tasks %" PRIu64 ", deadlocks suspected %" PRIu64
         ", threads restarted %" PRIu64 "\n",
         stats.slow_tasks,
         stats.deadlocks_suspected,
         stats.threads_restarted);
}

static void next_scene(void) {
  static int scene;

  switch (scene++) {
    case 0:
      puts("A task that computes for too long");
      start(uvs_pool(sched), "search", search_for_ever);
      break;
    case 1:
      puts("\nTwo tasks that take two locks in opposite orders");
      start(uvs_worker(sched, 0), "transfer A to B", transfer);
      start(uvs_worker(sched, 1), "transfer B to A", transfer);
      break;
    case 2:
      puts("\nA task that ends its thread");
      start(uvs_pool(sched), "plugin", call_plugin);
      break;
    case 3:
      puts("\nA callback that blocks the host loop");
      start(uvs_host(sched), "synchronous read", block_the_host);
      break;
    case 4:
      puts("\nA handle that nobody closes");
      start(uvs_worker(sched, 1), "poller", forget_timer);
      break;
    default:
      check(uvs_sched_close(sched, UVS_FOREVER, NULL, NULL));
  }
}

int main(void) {
  /* The defaults are 5 s and 30 s, with the host not watched. */
  const uvs_options_t options = {.name = "demo",
                                 .flags = UVS_BLOCKING,
                                 .threads = 2,
                                 .watchdog_interval_ms = 100,
                                 .task_timeout_ms = 500,
                                 .host_timeout_ms = 500,
                                 .on_event = on_event};

  setvbuf(stdout, NULL, _IOLBF, 0);
  check(uv_sem_init(&accounts[0], 1));
  check(uv_sem_init(&accounts[1], 1));
  check(uv_sem_init(&stall_reported, 0));
  check(uv_barrier_init(&both_hold_one, 2));
  check(uvs_stack_capture_enable(SIGURG));
  check(uvs_sched_create(&sched, &options));
  uvs_sched_retain(sched);

  next_scene();
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  print_totals();
  uvs_sched_release(sched);
  check(uv_loop_close(uv_default_loop()));
  return 0;
}
