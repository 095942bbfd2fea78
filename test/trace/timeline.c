/* What a trace shows of each thing that can happen to a task. */
#include <stdio.h>
#include <string.h>

#include "os/thread.h"
#include "support/deaths.h"
#include "support/kinds.h"
#include "support/trace.h"
#include "support/watchers.h"

static probe_t probe = {.task.label = "x"};

static void start(uvs_options_t options) {
  REQUIRE_OK(uvs_trace_start(0));
  options.name = "a long scheduler's name";
  if (options.threads == 0)
    options.threads = 1;
  fixture_start(options);
}

TEST_EACH(a_task_is_one_flow_from_submission_to_done, KINDS) {
  start((uvs_options_t){0});
  probe.result = UV_EIO;
  uvs_context_set(UINT64_MAX);
  REQUIRE_OK(probe_submit(kind_open(_i), &probe));
  RUN_UNTIL(probe.dones == 1);
  kind_finish();
  REQUIRE_TRACE(
      "[one(\"submit: x\"), one(\"x\"), one(\"done: x\")] |"
      "(map(.bind_id) | unique | length == 1 and .[0] != null),"
      "all(.args.context == \"18446744073709551615\" and .args.finished),"
      "map(.args.status) == [null, \"EIO\", \"EIO\"],"
      "(.[1] | end_ns) < ns(.[2].ts)");
  if (_i != ON_ATTACHED)
    REQUIRE_TRACE("one(\"submit: x\").tid == one(\"done: x\").tid");
}

/* The start of work is not read from the clock, but must not be far out. */
TEST_EACH(a_wait_and_a_run_lie_where_the_task_saw_them, 2) {
  latch_t gate = {0};
  uint64_t released;
  char query[512];

  start((uvs_options_t){0});
  probe.gate = &gate;
  block_threads(1);
  REQUIRE_OK(_i ? probe_post(fx.pool, &probe) : probe_submit(fx.pool, &probe));
  released = uv_hrtime();
  unblock_threads();
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_TRACE("one(\"x\").args.finished == false");
  latch_open(&gate);
  fixture_finish();

  snprintf(query,
           sizeof(query),
           "(.otherData.start_hrtime | tonumber) as $start | one(\"x\") |"
           "ns(.ts) + $start >= %llu, ns(.ts) + $start <= %llu, end_ns + "
           "$start > %llu,"
           "ns(.ts) - ns(.args.waited_us) == ns(one(\"submit: x\").ts),"
           "(thread | endswith(\"s name-0\")),"
           "($all | map(select(.name == \"waits: x\").ts)) == [one(\"submit: "
           "x\").ts, .ts]",
           (unsigned long long) released,
           (unsigned long long) probe.work.time,
           (unsigned long long) probe.work.time);
  REQUIRE_TRACE(query);
}

TEST(a_timer_waits_from_when_it_is_due) {
  start((uvs_options_t){0});
  REQUIRE_OK(probe_schedule(fx.pool, &probe, 100000));
  REQUIRE_OK(uvs_reschedule(&probe.task, 10));
  RUN_UNTIL(probe.dones == 1);
  fixture_finish();
  REQUIRE_TRACE("named(\"schedule: x\") as [$set, $moved] | one(\"x\") |"
                "$set.bind_id == null, .bind_id == $moved.bind_id,"
                ".ts - .args.waited_us >= $set.ts + 10000");
}

static int yield_twice(uvs_task_t* task) {
  probe_work(task);
  return probe.works < 3 ? UVS_YIELD : 0;
}

TEST(each_run_of_a_task_that_yields_follows_the_last) {
  start((uvs_options_t){0});
  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, yield_twice, probe_done));
  RUN_UNTIL(probe.dones == 1);
  fixture_finish();
  REQUIRE_TRACE(
      "named(\"x\") | map(.args.status) == [\"yield\", \"yield\", null],"
      "all(.bind_id == one(\"done: x\").bind_id and .flow_in)");
}

TEST(drops_and_refusals_say_why) {
  probe_t stale = {.task.label = "stale", .task.expire_ms = 1};
  probe_t extra = {.task.label = "extra"};

  start((uvs_options_t){.queue_capacity = 2, .flags = UVS_MANUAL_CLOCK});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE_OK(probe_submit(fx.pool, &stale));
  REQUIRE_EQ(probe_submit(fx.pool, &extra), UV_EAGAIN);
  REQUIRE_OK(uvs_cancel(&probe.task));
  advance(1);
  fixture_finish();
  REQUIRE_TRACE("named(\"x\") + named(\"submit: extra\") == [],"
                "one(\"refused: extra\").args.status == \"EAGAIN\","
                "one(\"dropped: stale\").args.status == \"ETIMEDOUT\","
                "(one(\"dropped: x\") | .args.status == \"ECANCELED\", "
                ".args.waited_us > 0,"
                " .bind_id == one(\"submit: x\").bind_id,"
                " .bind_id == one(\"done: x\").bind_id)");
}

/* The second use leaves no event until its drop. */
TEST(a_drop_does_not_take_the_arrow_of_the_tasks_last_use) {
  start((uvs_options_t){0});
  REQUIRE_OK(uvs_schedule(fx.host, &probe.task, NULL, probe_done, 0));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_OK(probe_schedule(fx.host, &probe, UVS_FOREVER));
  fixture_finish();
  REQUIRE_TRACE("named(\"done: x\") | all(.flow_in), map(.bind_id) =="
                "[one(\"schedule: x\").bind_id, one(\"dropped: x\").bind_id]");
}

static void submit_probe(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_submit(fx.pool, &probe));
}

#if HAS_THREAD_NAMES
#define CALLER_HAS_NO_NAME "false"
#else
#define CALLER_HAS_NO_NAME "true"
#endif

static void submit_as_caller(void* arg) {
  uvs__thread_set_name("caller", "1");
  submit_probe(arg);
}

TEST(work_that_its_caller_runs_is_on_that_thread) {
  probe_t filler = {0};

  start((uvs_options_t){.queue_capacity = 1,
                        .full_policy = UVS_FULL_CALLER_RUNS});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &filler));
  run_on_plain_thread(submit_as_caller, NULL);
  fixture_finish();
  REQUIRE_TRACE("one(\"x\") | .flow_out, .args.finished, "
                "(thread == \"caller-1\" or " CALLER_HAS_NO_NAME "),"
                ".tid != one(\"done: x\").tid");
}

TEST(a_task_whose_thread_died_is_unfinished) {
  start((uvs_options_t){0});
  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, deadly_work, probe_done));
  RUN_UNTIL(probe.dones == 1);
  fixture_finish();
  REQUIRE_TRACE("one(\"x\").args.finished == false,"
                "one(\"done: x\").args.status == \"ESRCH\"");
}

static uv_timer_t timer;

static void submit_from_callback(uv_timer_t* handle) {
  submit_probe(NULL);
  uv_close((uv_handle_t*) handle, NULL);
}

static void start_timer(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &timer));
  REQUIRE_OK(uv_timer_start(&timer, submit_from_callback, 1, 0));
}

TEST(a_loops_pass_holds_what_its_callbacks_do) {
  start((uvs_options_t){0});
  probe.task.reply_to = fx.host;
  call_on(uvs_worker(fx.sched, 0), start_timer, NULL);
  RUN_UNTIL(probe.dones == 1);
  fixture_finish();
  REQUIRE_TRACE("def within(passes): . as $span | passes |"
                "  any(.tid == $span.tid and .ts < $span.ts and end_ns > "
                "($span | end_ns));"
                "(one(\"submit: x\") | within(named(\"(loop)\") + "
                "named(\"(loop: poll)\"))),"
                "(one(\"done: x\") | within(named(\"(loop: tasks)\")))");
}

static uv_loop_t* polled;

static void note_loop(void* arg) {
  (void) arg;
  polled = uvs_current_loop();
}

/* The passes and the sleeps fit in the whole time, under any load. */
TEST(a_poll_leaves_out_its_sleep) {
  uint64_t began = uv_hrtime();
  uint64_t slept;
  char query[256];

  REQUIRE_OK(uvs_trace_start(0));
  watchers_start((uvs_options_t){.threads = 1});
  call_on(uvs_worker(fx.sched, 0), note_loop, NULL);
  WAIT_UNTIL((slept = uv_metrics_idle_time(polled)) >
             2 * (uv_hrtime() - began) / 3);
  watchers_finish();
  snprintf(query,
           sizeof(query),
           "named(\"(loop: poll)\") | length > 0, ns(map(.dur) | add) < %llu",
           (unsigned long long) (uv_hrtime() - began - slept));
  REQUIRE_TRACE(query);
}

TEST(labels_are_copied_cut_between_characters_and_escaped) {
  char label[] = "\"},\\\n\x01\xff\xc3 \xc3\xa9";
  char longer[200] = "";

  for (int i = 0; i < 99; i++)
    memcpy(longer + 2 * (size_t) i, "\xc3\xa9", 3);
  REQUIRE_OK(uvs_trace_start(0));
  fixture_start((uvs_options_t){.threads = 1, .name = "\"\\\t"});
  for (int i = 0; i < 2; i++) {
    probe.task.label = i == 0 ? label : longer;
    REQUIRE_OK(probe_submit(fx.pool, &probe));
    RUN_UNTIL(probe.dones == i + 1);
  }
  fixture_finish();
  memset(label, 'x', sizeof(label) - 1);

  REQUIRE_TRACE("(one(\"\\\"},\\\\\\n\\u0001\\ufffd\\ufffd \\u00e9\") | thread "
                "== \"\\\"\\\\\\t-0\"),"
                "one(\"\\u00e9\" * 28).cat == \"work\"");
}

/* jq would put a replacement character there by itself. */
TEST(a_malformed_byte_never_reaches_the_text) {
  uv_buf_t text;

  start((uvs_options_t){0});
  probe.task.label = "\xff\xed\xa0\x80";
  REQUIRE_OK(probe_post(fx.pool, &probe));
  fixture_finish();
  REQUIRE_OK(uvs_trace_json(&text));
  REQUIRE(strstr(text.base, "\"\\ufffd\\ufffd\\ufffd\\ufffd\"") != NULL);
  uvs_free(text.base);
}

enum { USES = 200 };

static atomic_int uses;

static void note_use(uvs_task_t* task) {
  (void) task;
  uses++;
  /* So that the next use begins while this one runs. */
  wait_pause(uv_hrtime());
}

static int do_no_work(uvs_task_t* task) {
  (void) task;
  return 0;
}

static void note_done(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  note_use(task);
}

/* Only its address is recorded, and its label tells the uses apart. */
TEST_EACH(each_use_of_one_task_has_its_own_flow, 2) {
  static char labels[USES][8];
  uvs_task_t task = {0};

  start((uvs_options_t){.threads = 2});
  task.reply_to = uvs_worker(fx.sched, 1);
  for (int i = 0; i < USES; i++) {
    snprintf(labels[i], sizeof(labels[i]), "%d", i);
    task.label = labels[i];
    REQUIRE_OK(
        _i == 0 ? uvs_post(fx.pool, &task, note_use)
                : uvs_submit(
                      uvs_worker(fx.sched, 0), &task, do_no_work, note_done));
    WAIT_UNTIL(uses == i + 1);
  }
  fixture_finish();
  REQUIRE_TRACE("spans | map(select(.cat != \"loop\")) | group_by(.bind_id) | "
                "length == 200,"
                "all(map(.name | split(\" \")[-1]) | unique | length == 1)");
}
