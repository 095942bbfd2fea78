/* Closing a node. */
#include <string.h>

#include "support/rig.h"

static uvs_redis_t* node;

static int follow_up(const uvs_redis_job_t* job, void* data) {
  wait_at_gate(job, data);
  uvs_future_release(add_number(node, "next", number_of(job)));
  return 0;
}

TEST(close_finishes_and_acknowledges_the_jobs_in_flight) {
  uvs_redis_options_t options;
  uvs_future_t* closed;

  rig_start(2);
  fill("jobs", 100);
  options = consumer(follow_up);
  options.max_in_flight = 10;
  node = open_node(options);
  WAIT_UNTIL(metric("jobs.in_flight") == 10);

  closed = begin_close(node, UVS_FOREVER);
  REQUIRE_EQ(uvs_redis_close(&closed, node, 0), UV_EALREADY);
  run_host_for(50);
  REQUIRE_EQ(uvs_future_status(closed), UVS_PENDING);
  latch_open(&gate);
  REQUIRE_OK(outcome_of(closed));

  REQUIRE_EQ(total_runs, 10);
  REQUIRE_EQ(pending_in("jobs"), 0);
  REQUIRE_EQ(length_of("next"), 10);
  REQUIRE_EQ(ask("XINFO CONSUMERS jobs g")->elements, 0);
  rig_finish(NULL);
}

static pair_t never;

/* The first waits for a future, the second holds the thread, others queue. */
static int outlast_the_grace(const uvs_redis_job_t* job, void* data) {
  count_run(job, data);
  if (number_of(job) == 0)
    return uvs_redis_await(job, never.future);

  WAIT_UNTIL(uvs_redis_cancelled(job));
  return UV_ECANCELED;
}

/* They must come at once: the idle time is as long as the test's deadline. */
static void expect_handed_over(int jobs) {
  total_runs = 0;
  node = open_node(consumer(expect_first_attempt));
  WAIT_UNTIL(total_runs == jobs && pending_in("jobs") == 0);
  REQUIRE_EQ(metric("jobs.claimed"), 0);
  rig_finish(node);
}

TEST(after_the_grace_jobs_are_cancelled_and_handed_over) {
  rig_start(1);
  never = pair_create();
  fill("jobs", 5);
  node = open_node(consumer(outlast_the_grace));
  WAIT_UNTIL(total_runs == 2 && metric("jobs.in_flight") == 5);

  REQUIRE_EQ(outcome_of(begin_close(node, 10)), UV_ETIMEDOUT);
  REQUIRE_EQ(total_runs, 2);
  REQUIRE_EQ(uvs_future_status(never.future), UV_ECANCELED);
  pair_release(never);
  expect_handed_over(5);
}

TEST(a_node_that_outlives_its_scheduler_hands_its_jobs_over) {
  rig_start(1);
  node = open_node(consumer(count_run));
  fixture_finish();
  fill("jobs", 5);
  WAIT_UNTIL(events(UVS_REDIS_REFUSED) == 1);
  EXPECT_EVENT("ESHUTDOWN");

  fixture_start((uvs_options_t){.threads = 1});
  close_node(node);
  expect_handed_over(5);
}

TEST(a_node_that_has_stopped_for_good_does_not_count_as_connected) {
  rig_start(1);
  node = open_node(consumer(count_run));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  fill("jobs", 1);
  WAIT_UNTIL(events(UVS_REDIS_REFUSED) == 1);
  REQUIRE_EQ(metric("connected"), 0);
  rig_finish(node);
}

TEST(close_waits_for_a_server_that_comes_back) {
  uvs_future_t* closed;

  rig_start(1);
  fill("jobs", 3);
  node = open_node(consumer(wait_at_gate));
  WAIT_UNTIL(metric("jobs.in_flight") == 3);
  store_kill();
  latch_open(&gate);
  closed = begin_close(node, UVS_FOREVER);
  store_start();
  REQUIRE_OK(outcome_of(closed));
  REQUIRE_EQ(pending_in("jobs"), 0);
  rig_finish(NULL);
}

TEST(close_gives_up_on_a_server_that_does_not) {
  uvs_future_t* id;

  rig_start(1);
  fill("jobs", 3);
  node = open_node(consumer(wait_at_gate));
  WAIT_UNTIL(metric("jobs.in_flight") == 3);
  store_kill();
  latch_open(&gate);
  id = add_number(node, "jobs", 3);
  REQUIRE_EQ(outcome_of(begin_close(node, 50)), UV_ETIMEDOUT);
  expect_failure(id, UV_ENOTCONN, "closed while it had no connection");

  store_start();
  REQUIRE_EQ(pending_in("jobs"), 3);
  rig_finish(NULL);
}

TEST(close_keeps_a_consumer_that_has_entries_it_never_saw) {
  const redisReply* consumers;

  rig_start(1);
  fill("jobs", 2);
  uvs_redis_options_t options = consumer(wait_at_gate);
  options.max_in_flight = 1;
  node = open_node(options);
  WAIT_UNTIL(total_runs == 1);
  consumers = ask("XINFO CONSUMERS jobs g");
  ask("XREADGROUP GROUP g %s STREAMS jobs >",
      consumers->element[0]->element[1]->str);

  latch_open(&gate);
  close_node(node);
  REQUIRE_EQ(pending_in("jobs"), 1);
  rig_finish(NULL);
}

TEST(a_node_can_close_at_any_stage_and_leaves_no_connection) {
  rig_start(1);
  for (int i = 0; i < 20; i++) {
    uvs_redis_options_t options = consumer(count_run);

    options.claim_idle_ms = 100;
    REQUIRE_OK(uvs_redis_open(&node, fx.sched, &options));
    uvs_future_t* ready = uvs_redis_ready(node);
    uvs_future_retain(ready);
    uvs_future_t* id = i % 2 == 0 ? add_number(node, "other", i) : NULL;

    close_node(node);
    REQUIRE(uvs_future_status(ready) != UVS_PENDING);
    REQUIRE(id == NULL || uvs_future_status(id) == 0);
    uvs_future_release(ready);
    uvs_future_release(id);
  }
  REQUIRE_EQ(length_of("other"), 10);
  WAIT_UNTIL(strstr(ask("INFO clients")->str, "connected_clients:1\r"));
  rig_finish(NULL);
}
