/* Jobs that fail, and nodes that die. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/rig.h"

static uint64_t started[4];

static int fail_twice(const uvs_redis_job_t* job, void* data) {
  (void) data;
  REQUIRE_EQ(job->attempt, total_runs + 1);
  started[job->attempt] = uv_hrtime();
  total_runs++;
  return job->attempt < 3 ? UV_EIO : 0;
}

TEST(a_failed_job_is_retried_after_a_growing_delay) {
  uvs_redis_options_t options;

  rig_start(1);
  fill("jobs", 1);
  options = consumer(fail_twice);
  options.retry_delay_ms = 400;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(total_runs == 3 && pending_in("jobs") == 0);

  /* The server counts in whole milliseconds. */
  REQUIRE(started[2] - started[1] >= 399 * NS_PER_MS);
  REQUIRE(started[3] - started[2] >= 799 * NS_PER_MS);
  REQUIRE_EQ(metric("jobs.retried"), 2);
  REQUIRE_EQ(metric("jobs.claimed"), 0);
  REQUIRE_EQ(length_of("jobs:dead"), 0);
  rig_finish(node);
}

static int always_fail(const uvs_redis_job_t* job, void* data) {
  count_run(job, data);
  return UV_EIO;
}

static int end_thread(const uvs_redis_job_t* job, void* data) {
  count_run(job, data);
  pthread_exit(NULL);
}

static void expect_dead_letter(const char* stream,
                               const char* attempts,
                               const char* error) {
  const char* expected[][2] = {{"n", "0"},
                               {"uvsched.stream", "jobs"},
                               {"uvsched.id", "5-0"},
                               {"uvsched.attempts", attempts},
                               {"uvsched.error", error}};
  const redisReply* entries = ask("XRANGE %s - +", stream);
  const redisReply* fields;

  REQUIRE_EQ(entries->elements, 1);
  fields = entries->element[0]->element[1];
  REQUIRE_EQ(fields->elements, 2 * COUNT_OF(expected));
  for (size_t i = 0; i < fields->elements; i++)
    ck_assert_str_eq(fields->element[i]->str, expected[i / 2][i % 2]);
}

TEST_EACH(a_job_that_keeps_failing_is_a_dead_letter, 2) {
  uvs_redis_options_t options;

  rig_start(1);
  ask("XADD jobs 5-0 n 0");
  options = consumer(_i == 0 ? always_fail : end_thread);
  options.retry_delay_ms = 1;
  options.max_attempts = 2;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(events(UVS_REDIS_DEAD_LETTER) == 1 && pending_in("jobs") == 0);

  REQUIRE_EQ(total_runs, 2);
  expect_dead_letter("jobs:dead", "2", _i == 0 ? "EIO" : "ESRCH");
  EXPECT_EVENT("job 5-0 of \"jobs\" went to \"jobs:dead\" after attempt 2");
  REQUIRE_EQ(metric("jobs.dead_lettered"), 1);
  REQUIRE_EQ(metric("jobs.retried"), 1);
  REQUIRE_EQ(metric("jobs.succeeded"), 0);
  rig_finish(node);
}

/* As if a node had read them, and then died. */
static void orphan_all(void) {
  ask("XGROUP CREATE jobs g 0");
  ask("XREADGROUP GROUP g gone STREAMS jobs >");
}

TEST(a_dead_letter_stays_pending_until_it_can_be_stored) {
  uvs_redis_stream_t stream = {.name = "jobs", .dead_letter = "morgue"};
  uvs_redis_options_t options;

  rig_start(1);
  ask("SET morgue occupied");
  ask("XADD jobs 5-0 n 0");
  orphan_all();
  options = consumer(count_run);
  options.streams = &stream;
  options.claim_idle_ms = 300;
  options.max_attempts = 1;
  uvs_redis_t* node = open_node(options);

  WAIT_UNTIL(events(UVS_REDIS_REFUSED) > 0);
  EXPECT_EVENT("stays pending: XADD \"morgue\": WRONGTYPE");
  REQUIRE_EQ(pending_in("jobs"), 1);
  ask("DEL morgue");
  WAIT_UNTIL(pending_in("jobs") == 0);
  REQUIRE(length_of("morgue") > 0);
  REQUIRE_EQ(total_runs, 0);
  rig_finish(node);
}

TEST(a_job_that_kills_its_nodes_is_a_dead_letter) {
  rig_start(1);
  ask("XADD jobs 5-0 n 0");
  orphan_all();
  ask("XCLAIM jobs g gone 0 5-0 IDLE 60000 RETRYCOUNT 5");
  uvs_redis_t* node = open_node(consumer(count_run));
  WAIT_UNTIL(pending_in("jobs") == 0);
  expect_dead_letter("jobs:dead", "5", "abandoned");
  REQUIRE_EQ(total_runs, 0);
  rig_finish(node);
}

static int expect_own_attempt(const uvs_redis_job_t* job, void* data) {
  REQUIRE_EQ(job->attempt, number_of(job) + 1);
  return count_run(job, data);
}

TEST(deleted_entries_are_skipped_and_forgotten) {
  rig_start(1);
  for (int n = 1; n <= 4; n++)
    ask("XADD jobs %d-0 n %d", n, n);
  orphan_all();
  for (int n = 1; n <= 4; n++)
    ask("XCLAIM jobs g gone 0 %d-0 IDLE 60000 RETRYCOUNT %d", n, n);
  ask("XDEL jobs 1-0 3-0");
  uvs_redis_t* node = open_node(consumer(expect_own_attempt));

  WAIT_UNTIL(pending_in("jobs") == 0);
  REQUIRE(total_runs == 2 && runs[2] == 1 && runs[4] == 1);
  REQUIRE_EQ(metric("jobs.claimed"), 2);
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  rig_finish(node);
}

static _Noreturn void be_a_stuck_node(void) {
  uvs_redis_options_t options;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fixture_start((uvs_options_t){.threads = 1});
  options = consumer(wait_at_gate);
  options.max_in_flight = 300; /* more than one claim takes */
  open_node(options);
  for (;;)
    pause();
}

TEST(a_killed_node_loses_no_job) {
  uvs_redis_options_t options;
  pid_t victim;

  store_start();
  fill("jobs", 1000);
  ask("XGROUP CREATE jobs g 0");
  victim = fork();
  if (victim == 0)
    be_a_stuck_node();
  REQUIRE(victim > 0);
  WAIT_UNTIL(pending_in("jobs") == 300);
  REQUIRE_OK(kill(victim, SIGKILL));
  REQUIRE_EQ(waitpid(victim, NULL, 0), victim);

  fixture_start((uvs_options_t){.threads = 2});
  options = consumer(count_run);
  options.claim_idle_ms = 1000;
  options.max_in_flight = 1000;
  uvs_redis_t* node = open_node(options);
  for (int n = 0; n < 1000; n++)
    WAIT_UNTIL(runs[n] > 0);
  WAIT_UNTIL(pending_in("jobs") == 0);
  REQUIRE_EQ(metric("jobs.claimed"), 300);
  rig_finish(node);
}

TEST(a_long_job_is_not_claimed_even_with_every_thread_busy) {
  uvs_redis_options_t options;

  rig_start(1);
  fill("jobs", 2);
  options = consumer(wait_at_gate);
  options.claim_idle_ms = 1500;
  uvs_redis_t* owner = open_node(options);
  WAIT_UNTIL(metric("jobs.in_flight") == 2);
  options.name = "rival";
  uvs_redis_t* rival = open_node(options);

  run_host_for(2500);
  REQUIRE_EQ(metric("jobs.claimed"), 0);
  REQUIRE_EQ(ask("XPENDING jobs g - + 1")->element[0]->element[3]->integer, 1);
  close_node(rival);
  rig_finish(owner);
  REQUIRE_EQ(total_runs, 2);
}
