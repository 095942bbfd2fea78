/* What version 1.0 leaves in Redis, and what it expects to find there. The
 * commands are those that it sends. test/redis/run has the real thing. */
#include "support/rig.h"

#define OLD_NODE "box:42:00000000deadbeef"

static int expect_attempt_in_field(const uvs_redis_job_t* job, void* data) {
  REQUIRE_EQ(job->attempt, uvs_redis_field(job, "attempt")->base[0] - '0');
  return count_run(job, data);
}

static void release_as_of_old(const char* id, int idle_ms, int used) {
  ask("XCLAIM jobs g uvsched:retry 0 %s JUSTID IDLE %d RETRYCOUNT %d",
      id,
      idle_ms,
      used);
}

TEST(a_queue_that_the_old_version_left_opens_whole) {
  enum { IDLE_MS = 20 * DEADLINE_MS };

  rig_start(1);
  ask("XGROUP CREATE jobs g 0 MKSTREAM");
  ask("XADD jobs 1-0 n 1 attempt 2"); /* a dead node's */
  ask("XADD jobs 2-0 n 2 attempt 4"); /* a retry that is due */
  ask("XADD jobs 3-0 n 3 attempt 1"); /* given back by a close */
  ask("XADD jobs 4-0 n 4");           /* a dead node's, out of attempts */
  ask("XADD jobs 5-0 n 5");           /* a retry that is not due */
  ask("XADD jobs 6-0 n 6");           /* a live node's */
  ask("XREADGROUP GROUP g " OLD_NODE " COUNT 64 STREAMS jobs >");
  ask("XADD jobs 7-0 n 7 attempt 1");
  ask("XCLAIM jobs g " OLD_NODE " 0 1-0 JUSTID IDLE %d", 2 * IDLE_MS);
  release_as_of_old("2-0", IDLE_MS, 3);
  release_as_of_old("3-0", IDLE_MS, 0);
  ask("XCLAIM jobs g " OLD_NODE " 0 4-0 IDLE %d RETRYCOUNT 5", 2 * IDLE_MS);
  release_as_of_old("5-0", 0, 1);
  ask("XADD jobs:dead 1-0 n 0 uvsched.stream jobs uvsched.id 0-1 "
      "uvsched.attempts 5 uvsched.error abandoned");

  uvs_redis_options_t options = consumer(expect_attempt_in_field);
  options.claim_idle_ms = IDLE_MS;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(total_runs == 4 && pending_in("jobs") == 2);
  close_node(node);
  REQUIRE(runs[1] == 1 && runs[2] == 1 && runs[3] == 1 && runs[7] == 1);
  REQUIRE_EQ(ask("XPENDING jobs g 6-0 6-0 1 " OLD_NODE)->elements, 1);

  /* The new dead letter differs from the old in its number and its id only. */
  const redisReply* letters = ask("XRANGE jobs:dead - +");
  REQUIRE_EQ(letters->elements, 2);
  const redisReply* old = letters->element[0]->element[1];
  const redisReply* made = letters->element[1]->element[1];
  REQUIRE_EQ(made->elements, old->elements);
  for (size_t i = 0; i < old->elements; i++)
    ck_assert_str_eq(made->element[i]->str,
                     i == 1   ? "4"
                     : i == 5 ? "4-0"
                              : old->element[i]->str);
  rig_finish(NULL);
}

TEST(an_old_node_can_take_over_a_retry) {
  rig_start(1);
  latch_open(&gate);
  fill("jobs", 1);
  uvs_redis_options_t options = consumer(fail_job_zero);
  options.claim_idle_ms = 20 * DEADLINE_MS;
  options.retry_delay_ms = 5 * DEADLINE_MS;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(total_runs == 1);
  close_node(node);

  const redisReply* row =
      ask("XPENDING jobs g IDLE %d - + 64", 15 * DEADLINE_MS)->element[0];
  ck_assert_str_eq(row->element[1]->str, "uvsched:retry");
  REQUIRE(row->element[2]->integer < options.claim_idle_ms);
  REQUIRE_EQ(row->element[3]->integer, 1);
  rig_finish(NULL);
}
