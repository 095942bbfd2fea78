/* Running jobs: results, room and priorities. */
#include <stdlib.h>
#include <string.h>

#include "support/rig.h"

TEST_EACH(every_entry_runs_once_and_is_acknowledged, 2) {
  uvs_redis_options_t options;
  uv_buf_t text;

  rig_start(2);
  fill("jobs", 3000);
  options = consumer(count_run);
  options.flags = _i == 1 ? UVS_REDIS_DELETE : 0;
  options.max_in_flight = 2000; /* above one command's batch */
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(metric("jobs.succeeded") == 3000 && pending_in("jobs") == 0);

  for (int n = 0; n < 3000; n++)
    REQUIRE_EQ(runs[n], 1);
  REQUIRE_EQ(length_of("jobs"), _i == 1 ? 0 : 3000);
  REQUIRE_OK(uvs_metrics_prometheus(fx.sched, &text));
  EXPECT_TEXT(text.base, "node=\"g\"} 3000\n");
  free(text.base);
  rig_finish(node);
}

static int inspect(const uvs_redis_job_t* job, void* data) {
  REQUIRE(uvs_current() == (data == fx.host ? NULL : data));
  REQUIRE(strcmp(job->stream, "jobs") == 0 && strcmp(job->id, "7-1") == 0);
  REQUIRE(job->attempt == 1 && job->field_count == 3);
  REQUIRE(uvs_redis_field(job, "a")->len == 3);
  REQUIRE(memcmp(uvs_redis_field(job, "a")->base, "x\0y", 4) == 0);
  REQUIRE(uvs_redis_field(job, "ab")->len == 0);
  REQUIRE(uvs_redis_field(job, "b") == NULL);
  return ++total_runs == 1 ? UVS_YIELD : 0;
}

TEST_EACH(a_plain_xadd_is_a_job_on_the_chosen_executor, 3) {
  uvs_redis_options_t options;

  rig_start(1);
  options = consumer(inspect);
  options.data = options.executor = executor_of_kind(_i);
  uvs_redis_t* node = open_node(options);
  ask("XADD jobs 7-1 ab %s a %b a second", "", "x\0y", (size_t) 3);
  RUN_UNTIL(total_runs == 2 && pending_in("jobs") == 0);
  rig_finish(node);
}

static pair_t results[2];

static int await_result(const uvs_redis_job_t* job, void* data) {
  uvs_future_t* result = results[job->attempt - 1].future;

  REQUIRE_OK(uvs_redis_await(job, result));
  REQUIRE_EQ(uvs_redis_await(job, result), UV_EALREADY);
  return count_run(job, data);
}

TEST(a_future_can_be_the_result) {
  uvs_redis_options_t options;

  rig_start(1);
  results[0] = pair_create();
  results[1] = pair_create();
  pair_settle(results[0], UV_EIO);
  fill("jobs", 1);
  options = consumer(await_result);
  options.retry_delay_ms = 1;
  uvs_redis_t* node = open_node(options);

  WAIT_UNTIL(total_runs == 2);
  run_host_for(50);
  REQUIRE_EQ(pending_in("jobs"), 1);
  REQUIRE_EQ(metric("jobs.in_flight"), 1);
  pair_settle(results[1], 0);
  WAIT_UNTIL(pending_in("jobs") == 0);

  rig_finish(node);
  pair_release(results[0]);
  pair_release(results[1]);
}

TEST(a_slow_node_takes_only_what_it_has_room_for) {
  uvs_redis_options_t options;

  rig_start(2);
  fill("jobs", 500);
  options = consumer(wait_at_gate);
  options.executor = uvs_worker(fx.sched, 0);
  options.max_in_flight = 3;
  uvs_redis_t* slow = open_node(options);
  WAIT_UNTIL(metric("jobs.in_flight") == 3);

  options = consumer(count_run);
  REQUIRE_EQ(uvs_redis_open(&slow, fx.sched, &options), UV_EEXIST);
  options.name = "quick";
  uvs_redis_t* quick = open_node(options);
  WAIT_UNTIL(metric("jobs.succeeded") == 497);
  close_node(quick);
  REQUIRE_EQ(pending_in("jobs"), 3);
  rig_finish(slow);
}

static int count_on_private_thread(const uvs_redis_job_t* job, void* data) {
  REQUIRE(uvs_current_thread() >= 0 && job->attempt == 1);
  return count_run(job, data);
}

TEST_EACH(no_full_policy_loses_a_job_or_runs_it_elsewhere, 5) {
  store_start();
  fixture_start(
      (uvs_options_t){.threads = 1, .queue_capacity = 2, .full_policy = _i});
  fill("jobs", 50);
  block_threads(1);
  uvs_redis_t* node = open_node(consumer(count_on_private_thread));
  WAIT_UNTIL(metric("jobs.in_flight") == 50);
  unblock_threads();
  WAIT_UNTIL(total_runs == 50);
  rig_finish(node);
}

static char trace[MOST_JOBS];

static int note_stream(const uvs_redis_job_t* job, void* data) {
  (void) data;
  trace[total_runs] = job->stream[0];
  total_runs++;
  return 0;
}

static const uvs_redis_stream_t ranked[] = {
    {.name = "low", .priority = UVS_PRIORITY_LOW},
    {.name = "critical", .priority = UVS_PRIORITY_CRITICAL},
    {.name = "normal"},
    {.name = "high", .priority = UVS_PRIORITY_HIGH},
    {.name = "equal"},
};

static uvs_redis_t* open_ranked(uvs_redis_handler_cb handler, int room) {
  uvs_redis_options_t options = consumer(handler);

  options.streams = ranked;
  options.stream_count = COUNT_OF(ranked);
  options.max_in_flight = room;
  return open_node(options);
}

TEST(streams_are_read_by_priority_and_equals_take_turns) {
  rig_start(1);
  for (int i = 0; i < COUNT_OF(ranked); i++)
    fill(ranked[i].name, 2);
  uvs_redis_t* node = open_ranked(note_stream, 1);
  WAIT_UNTIL(total_runs == 10);
  ck_assert_str_eq(trace, "cchhnenell");
  rig_finish(node);
}

TEST(a_busy_stream_does_not_starve_a_lower_one) {
  rig_start(1);
  fill("critical", 200);
  fill("low", 1);
  uvs_redis_t* node = open_ranked(note_stream, 1);
  WAIT_UNTIL(total_runs == 201);
  REQUIRE(strchr(trace, 'l') - trace < 100);
  rig_finish(node);
}

TEST(a_stream_gives_its_tasks_its_priority) {
  store_start();
  fixture_start((uvs_options_t){
      .threads = 1, .max_wait_ms = {UVS_OFF, UVS_OFF, UVS_OFF, UVS_OFF}});
  block_threads(1);
  fill("low", 2);
  uvs_redis_t* node = open_ranked(note_stream, 8);
  WAIT_UNTIL(metric("jobs.in_flight") == 2);
  fill("high", 2);
  WAIT_UNTIL(metric("jobs.in_flight") == 4);
  unblock_threads();
  WAIT_UNTIL(total_runs == 4);
  ck_assert_str_eq(trace, "hhll");
  rig_finish(node);
}

TEST(entries_that_arrive_together_do_not_overfill_a_node) {
  rig_start(2);
  uvs_redis_t* node = open_ranked(wait_at_gate, 1);

  WAIT_UNTIL(strstr(ask("INFO clients")->str, "blocked_clients:1"));
  ask("MULTI");
  ask("XADD low * n 0");
  ask("XADD high * n 1");
  ask("EXEC");
  WAIT_UNTIL(total_runs == 1);
  run_host_for(50);
  REQUIRE_EQ(metric("jobs.in_flight"), 1);
  latch_open(&gate);
  WAIT_UNTIL(runs[0] == 1 && runs[1] == 1);
  rig_finish(node);
}
