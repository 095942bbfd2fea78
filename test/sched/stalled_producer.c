/* A producer loses its CPU at an arbitrary instruction of a submission, and the
 * scheduler is closed meanwhile. Plain racing rarely hits windows that are a
 * few instructions wide, so a timer's signal stops the producer instead. */
#include "support/test.h"

#if HAS_SIGNALS
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "support/fixture.h"

enum { ROUNDS = 400, BUDGET_MS = 1500, TASKS = 20000 };

static uvs_task_t tasks[TASKS];
static uvs_executor_t* executor;
static int round_number;
static int accepted;
static atomic_int ended;
static atomic_int stalled;

static void stall(int number) {
  /* Not until the close, which may rightly be waiting for this thread. */
  const struct timespec length = {.tv_nsec = 1500000};

  (void) number;
  stalled = 1;
  nanosleep(&length, NULL); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void mask_alarm(int how) {
  sigset_t set;

  sigemptyset(&set);
  sigaddset(&set, SIGALRM);
  REQUIRE_OK(pthread_sigmask(how, &set, NULL));
}

static void on_post(uvs_task_t* task) {
  (void) task;
  ended++;
}

static void on_done(uvs_task_t* task, int status) {
  REQUIRE(status == 0 || status == UV_ECANCELED);
  on_post(task);
}

static void produce(void* sched) {
  struct itimerval soon = {.it_value.tv_usec = 5 + round_number % 80};
  int err = 0;

  mask_alarm(SIG_UNBLOCK);
  REQUIRE_OK(setitimer(ITIMER_REAL, &soon, NULL));
  while (err == 0 && accepted < TASKS && !stalled) {
    uvs_task_t* task = &tasks[accepted];

    err = round_number % 4 ? uvs_post(executor, task, on_post)
                           : uvs_submit(executor, task, NULL, on_done);
    accepted += err == 0;
  }
  REQUIRE(err == 0 || err == UV_ESHUTDOWN);
  WAIT_UNTIL(stalled);
  uvs_sched_release(sched);
}

TEST_EACH(its_task_is_refused_or_completed, 3) {
  struct sigaction action = {.sa_handler = stall};
  uint64_t start = uv_hrtime();

  mask_alarm(SIG_BLOCK);
  REQUIRE_OK(sigaction(SIGALRM, &action, NULL));
  for (; round_number < ROUNDS && ms_since(start) < BUDGET_MS; round_number++) {
    uv_thread_t producer;

    fixture_start((uvs_options_t){.threads = 1, .spin_us = UVS_OFF});
    executor = executor_of_kind(_i);
    accepted = 0;
    ended = stalled = 0;
    uvs_sched_retain(fx.sched);
    producer = thread_start(produce, fx.sched);
    WAIT_UNTIL(stalled);
    fixture_close(round_number % 3 ? UVS_FOREVER : 0);
    fixture_finish();
    thread_join(producer);
    REQUIRE_EQ(ended, accepted);
  }
}
#else
SKIP(its_task_is_refused_or_completed, HAS_SIGNALS)
#endif
