/* No wake-up is lost. uv_async_send() alone can lose one, and a thread on its
 * way to sleep can miss a task, so each test ends thousands of bursts with a
 * silence in which nothing else would wake the receiver. Each goes on until it
 * has found the receiver both asleep and still awake. */

#include "support/fixture.h"
#include "support/interpose.h"
#include "support/race.h"

enum { ROUNDS = 30000, BUDGET_MS = 1000 };

enum { SLEEP_FIRST, SEND_FIRST };

static atomic_int runs;
static race_t race;
/* sleeps() at the end of this thread's last task; -1 before its first. */
static _Thread_local long sleeps_before = -1;

#if HAS_LINUX_CALLS
#include <sys/resource.h>

static long sleeps(void) {
  struct rusage usage;

  REQUIRE_OK(getrusage(RUSAGE_THREAD, &usage));
  return usage.ru_nvcsw;
}
#else
/* With no count of a thread's sleeps, the wake-ups that other threads send
 * stand in. Its own do not: a host whose slice has run out signals itself. */
static atomic_long wake_ups;
static _Thread_local long own_wake_ups;

INTERPOSE(uv_async_send);
int interposed_uv_async_send(uv_async_t* async) {
  wake_ups++;
  own_wake_ups++;
  return REAL(uv_async_send)(async);
}

INTERPOSE(uv_cond_broadcast);
void interposed_uv_cond_broadcast(uv_cond_t* cond) {
  wake_ups++;
  own_wake_ups++;
  REAL(uv_cond_broadcast)(cond);
}

static long sleeps(void) {
  return wake_ups - own_wake_ups;
}
#endif

/* This and the next do nothing once both outcomes have been seen, so that most
 * rounds have no system call of the test's own. */
static void note_outcome(void) {
  if (!race_both_won(&race) && sleeps_before != -1)
    race_won(&race, sleeps() == sleeps_before ? SEND_FIRST : SLEEP_FIRST);
}

static void delay_sleep(uvs_task_t* task) {
  (void) task;
  if (!race_both_won(&race)) {
    race_delay(&race, SLEEP_FIRST);
    sleeps_before = sleeps();
  }
}

static void count_run(uvs_task_t* task) {
  runs++;
  delay_sleep(task);
}

static void count_first_run(uvs_task_t* task) {
  note_outcome();
  count_run(task);
}

/* The budget only spares a slow machine the later rounds. */
static bool is_finished(int round, uint64_t start) {
  return race_both_won(&race) &&
         (round >= ROUNDS || ms_since(start) >= BUDGET_MS);
}

/* Sweeps the next send over the moments at which the receiver falls asleep. */
static void dither(int round, int spin_us) {
  uint64_t until =
      uv_hrtime() + (uint64_t) (round * 37 % (spin_us > 0 ? 4000 : 1500));

  if (!race_both_won(&race))
    race_delay(&race, SEND_FIRST);
  while (uv_hrtime() < until)
    continue;
}

/* A system call in the wait would step over those moments. */
static void await_runs(int count) {
  for (int i = 0; i < 20000 && runs != count; i++)
    continue;
  WAIT_UNTIL(runs == count);
}

static void send_bursts(uvs_executor_t* executor, int spin_us) {
  uvs_task_t tasks[3] = {0};
  uint64_t start = uv_hrtime();
  int sent = 0;

  RACE_UNTIL(round, 1, is_finished(round, start)) {
    for (int i = 0; i <= round % 3; i++, sent++)
      REQUIRE_OK(
          uvs_post(executor, &tasks[i], i == 0 ? count_first_run : count_run));
    await_runs(sent);
    dither(round, spin_us);
  }
}

TEST_EACH(the_last_task_of_a_burst_runs, 6) {
  static const uvs_options_t options[] = {
      {.threads = 1, .spin_us = UVS_OFF},
      {.threads = 1, .spin_us = 1},
      {.threads = 2, .spin_us = UVS_OFF},
  };

  fixture_start(options[_i / 2]);
  send_bursts(executor_of_kind(_i % 2), options[_i / 2].spin_us);
  fixture_finish();
}

static void let_host_go(uvs_task_t* task) {
  (void) task;
  uvs_sched_hold_host(fx.sched, 0);
}

static void send_bursts_to_host(void* last) {
  send_bursts(fx.host, UVS_OFF);
  REQUIRE_OK(uvs_post(fx.host, last, let_host_go));
}

TEST(the_last_task_of_a_burst_runs_on_the_host) {
  uvs_task_t last = {0};
  uv_thread_t sender;

  fixture_start((uvs_options_t){.threads = 1});
  uvs_sched_hold_host(fx.sched, 1);
  sender = thread_start(send_bursts_to_host, &last);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  thread_join(sender);
  fixture_finish();
}

static int receive(uvs_task_t* task) {
  (void) task;
  note_outcome();
  if (!race_both_won(&race))
    sleeps_before = sleeps();
  return 0;
}

static void next_round_trip(uvs_task_t* task, int status) {
  uint64_t* start = task->data;

  REQUIRE_OK(status);
  if (is_finished(++runs, *start)) {
    *start = 0;
    return;
  }
  REQUIRE(ms_since(*start) < DEADLINE_MS);
  /* Only another task can hold a thread between its reply and its sleep. */
  if (!race_both_won(&race))
    race_occupy_workers(delay_sleep);
  dither(runs, 1);
  REQUIRE_OK(uvs_submit(fx.pool, task, receive, next_round_trip));
}

TEST_EACH(every_round_trip_comes_back, 2) {
  uint64_t start = uv_hrtime();
  uvs_task_t task = {.data = &start};

  fixture_start((uvs_options_t){.threads = 2, .spin_us = _i ? 1 : UVS_OFF});
  REQUIRE_OK(uvs_submit(fx.pool, &task, receive, next_round_trip));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(start, 0);
  fixture_finish();
}
