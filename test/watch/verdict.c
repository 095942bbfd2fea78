/* The verdicts, on made-up samples and times. */
#include "watch/verdict.h"

#include "support/test.h"

#define SECOND UINT64_C(1000000000)
#define PERIOD (5 * SECOND)
#define TIMEOUT (30 * SECOND)

enum { THREADS = 3, CONFIRM = 3 };

static uvs__observer_t observer;
static uvs__sample_t samples[THREADS];
static uvs__record_t records[THREADS];
static uint64_t now = SECOND;
static uint64_t timeout = TIMEOUT;
static int64_t still_ticks;
static bool work_waits;
static int slow, reminders, deadlocks;

static void set(int thread, int32_t state) {
  samples[thread].state = state;
  samples[thread].sequence++;
  samples[thread].progress++;
}

static void tick_after(uint64_t gap) {
  now += gap;
  uvs__observer_look(&observer, PERIOD, now);
  for (int i = 0; i < THREADS; i++) {
    uvs__judge_thread(&records[i], &observer, samples[i], timeout);
    slow += records[i].verdict == UVS__SLOW;
    reminders += records[i].verdict == UVS__STILL_SLOW;
  }
  deadlocks +=
      uvs__judge_deadlock(&still_ticks, records, THREADS, work_waits, CONFIRM);
}

static void ticks(int count) {
  while (count-- > 0)
    tick_after(PERIOD);
}

TEST(a_run_is_slow_once_and_then_recalled_as_its_age_doubles) {
  set(0, UVS_THREAD_RUNNING);
  ticks(6);
  REQUIRE_EQ(slow, 0);
  ticks(1);
  REQUIRE_EQ(slow, 1);
  ticks(5);
  REQUIRE_EQ(reminders, 0);
  ticks(1); /* 60 s */
  REQUIRE_EQ(reminders, 1);
  ticks(36); /* 240 s */
  REQUIRE_EQ(reminders, 3);
  REQUIRE_EQ(slow, 1);

  set(0, UVS_THREAD_RUNNING);
  ticks(7);
  REQUIRE_EQ(slow, 2);
}

TEST(only_a_running_thread_is_slow) {
  set(0, UVS_THREAD_IDLE);
  set(1, UVS_THREAD_DEGRADED);
  work_waits = true;
  ticks(100);
  REQUIRE_EQ(slow + deadlocks, 0);
}

TEST(a_stream_of_runs_is_not_slow) {
  for (int i = 0; i < 100; i++) {
    set(0, UVS_THREAD_RUNNING);
    set(1, UVS_THREAD_RUNNING);
    ticks(6);
  }
  REQUIRE_EQ(slow + deadlocks, 0);
}

TEST_EACH(a_stop_of_the_process_does_not_count, 2) {
  timeout = _i == 0 ? TIMEOUT : PERIOD / 2;
  set(0, UVS_THREAD_RUNNING);
  ticks(1);
  tick_after(3600 * SECOND);
  REQUIRE_EQ(slow, 0);
  ticks(6);
  REQUIRE_EQ(slow, 1);
}

TEST(an_observer_that_is_always_late_still_gets_there) {
  set(0, UVS_THREAD_RUNNING);
  for (int i = 0; i < 8; i++)
    tick_after(3 * PERIOD);
  REQUIRE_EQ(slow, 1);
}

TEST(the_cpu_of_late_tells_computing_from_blocked) {
  samples[0].cpu_ns = 1000 * SECOND; /* of earlier tasks */
  set(0, UVS_THREAD_RUNNING);
  ticks(2);
  REQUIRE(!uvs__record_computing(&records[0]));

  for (int i = 0; i < 10; i++) {
    samples[0].cpu_ns += PERIOD / 4;
    ticks(1);
    REQUIRE_EQ(records[0].cpu_percent, 25);
    REQUIRE(uvs__record_computing(&records[0]));
  }
  ticks(1);
  REQUIRE(!uvs__record_computing(&records[0]));
}

TEST(two_slow_threads_are_one_deadlock_once_confirmed) {
  set(0, UVS_THREAD_RUNNING);
  set(1, UVS_THREAD_RUNNING);
  set(2, UVS_THREAD_IDLE);
  ticks(6 + CONFIRM - 1);
  REQUIRE_EQ(deadlocks, 0);
  ticks(1);
  REQUIRE_EQ(deadlocks, 1);
  ticks(100);
  REQUIRE_EQ(deadlocks, 1);
}

TEST(progress_anywhere_starts_the_count_anew) {
  set(0, UVS_THREAD_RUNNING);
  set(1, UVS_THREAD_RUNNING);
  for (int i = 0; i < 20; i++) {
    set(2, UVS_THREAD_IDLE);
    ticks(CONFIRM);
  }
  REQUIRE_EQ(deadlocks, 0);
  ticks(1);
  REQUIRE_EQ(deadlocks, 1);
}

TEST(one_slow_thread_is_a_deadlock_only_alone_and_with_work_waiting) {
  set(0, UVS_THREAD_RUNNING);
  ticks(20);
  REQUIRE_EQ(deadlocks, 0);

  work_waits = true;
  set(1, UVS_THREAD_IDLE);
  ticks(20);
  REQUIRE_EQ(deadlocks, 0);

  set(1, UVS_THREAD_DEGRADED);
  ticks(1 + CONFIRM);
  REQUIRE_EQ(deadlocks, 1);
}
