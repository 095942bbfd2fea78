/* The visitor, the sink, the list of schedulers, meters and Prometheus text. */
#include <stdlib.h>

#include "support/race.h"
#include "support/reading.h"

static uvs_sched_t* create(const char* name) {
  uvs_options_t options = {.name = name, .host = fx.loop};
  uvs_sched_t* sched;

  REQUIRE_OK(uvs_sched_create(&sched, &options));
  return sched;
}

static void close_sched(uvs_sched_t* sched) {
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, NULL, NULL));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
}

static int occurrences(uvs_sched_t* sched, const char* part) {
  uv_buf_t text;
  int count = 0;

  REQUIRE_OK(uvs_metrics_prometheus(sched, &text));
  REQUIRE_EQ(strlen(text.base), text.len);
  for (const char* at = text.base; (at = strstr(at, part)) != NULL; at++)
    count++;
  uvs_free(text.base);
  return count;
}

#define EXPECT_TEXT(part) REQUIRE_EQ(occurrences(NULL, part), 1)

TEST(each_counter_and_gauge_has_its_own_value) {
  probe_t probes[12] = {0};

  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = 7});
  block_threads(2);
  for (int i = 0; i < 11; i++)
    REQUIRE_EQ(probe_submit(fx.pool, &probes[i]), i < 7 ? 0 : UV_EAGAIN);
  for (int i = 0; i < 2; i++)
    REQUIRE_OK(uvs_cancel(&probes[i].task));
  REQUIRE_OK(uvs_schedule(fx.pool, &probes[11].task, NULL, probe_done, 60000));

  REQUIRE_EQ(value_of("scheduler.task.enqueued"), 10);
  REQUIRE_EQ(value_of("scheduler.task.executed"), 0);
  REQUIRE_EQ(value_of("scheduler.task.cancelled"), 2);
  REQUIRE_EQ(value_of("scheduler.task.rejected"), 4);
  REQUIRE_EQ(value_of("scheduler.queue.full"), 4);
  REQUIRE_EQ(value_of("scheduler.queue.depth"), 5);
  REQUIRE_EQ(value_of("scheduler.queue.capacity"), 7);
  REQUIRE_EQ(value_of("scheduler.timers"), 1);
  REQUIRE_EQ(value_of("scheduler.threads"), 2);
  REQUIRE_EQ(value_of("scheduler.threads.active"), 2);
  EXPECT_TEXT("# TYPE scheduler_task_enqueued_total counter\n"
              "scheduler_task_enqueued_total{scheduler=\"isolated\"} 10\n");
  EXPECT_TEXT("overdue_total{scheduler=\"isolated\",priority=\"low\"} 0\n");
  fixture_finish();
}

TEST(the_host_lags_while_it_is_not_run) {
  fixture_start((uvs_options_t){.watchdog_interval_ms = 10});
  WAIT_UNTIL(value_of("scheduler.host.lag_us") > 200000);
  RUN_UNTIL(value_of("scheduler.host.lag_us") < 100000);
  fixture_finish();

  fixture_start((uvs_options_t){.watchdog_interval_ms = UVS_OFF});
  REQUIRE_EQ(read_metric("scheduler.host.lag_us", NULL).found, 0);
  REQUIRE_EQ(uvs_metrics_set_sink(fx.sched, NULL, NULL), UV_EINVAL);
  fixture_finish();
}

static void sink(const uvs_metric_t* metrics, size_t count, void* arg) {
  REQUIRE_EQ(uvs_current_thread(), -1);
  for (size_t i = 0; i < count; i++) {
    REQUIRE_OK(strcmp(metrics[i].sched_name, "fed"));
    note_reading(&metrics[i], arg);
  }
}

TEST(the_sink_is_fed_on_each_tick_until_it_is_unset) {
  reading_t reading = {.name = "scheduler.threads"};

  fixture_start(
      (uvs_options_t){.name = "fed", .threads = 2, .watchdog_interval_ms = 2});
  REQUIRE_OK(uvs_metrics_set_sink(fx.sched, sink, &reading));
  RUN_UNTIL(reading.found >= 3);
  REQUIRE_EQ(reading.value, 2 * reading.found);

  REQUIRE_OK(uvs_metrics_set_sink(fx.sched, NULL, NULL));
  reading.found = 0;
  run_host_for(20);
  REQUIRE_EQ(reading.found, 0);
  fixture_finish();
}

static void add_initial(uvs_sched_t* sched, void* initials) {
  ((char*) initials)[strlen(initials)] = *uvs_sched_name(sched);
}

static void close_then_add_initial(uvs_sched_t* sched, void* initials) {
  close_sched(sched);
  add_initial(sched, initials);
}

TEST(the_walk_lists_live_schedulers_and_may_close_them) {
  char initials[8] = "";
  uvs_sched_t* second;

  fixture_start_loop();
  create("a");
  second = create("b");
  create("c");
  REQUIRE_OK(uvs_sched_walk(add_initial, initials));
  close_sched(second);
  REQUIRE_OK(uvs_sched_walk(close_then_add_initial, initials));
  REQUIRE_OK(uvs_sched_walk(add_initial, initials));
  ck_assert_str_eq(initials, "abcac");
  REQUIRE_EQ(occurrences(NULL, "\n"), 0);
  fixture_finish();
}

TEST(schedulers_of_one_name_stay_apart_in_one_family) {
  uvs_sched_t* scheds[3];

  fixture_start_loop();
  scheds[0] = create("twin");
  scheds[1] = create("twin");
  close_sched(scheds[0]);
  scheds[0] = create("twin");
  scheds[2] = create("twin");
  EXPECT_TEXT("# TYPE scheduler_timers gauge\n"
              "scheduler_timers{scheduler=\"twin\",ordinal=\"1\"} 0\n"
              "scheduler_timers{scheduler=\"twin\"} 0\n"
              "scheduler_timers{scheduler=\"twin\",ordinal=\"2\"} 0\n");
  REQUIRE_EQ(occurrences(scheds[1], "\nscheduler_timers{"), 1);
  for (int i = 0; i < COUNT_OF(scheds); i++)
    close_sched(scheds[i]);
  fixture_finish();
}

TEST(any_name_stays_one_label_value) {
  fixture_start((uvs_options_t){
      .name = "\"} 1\n\\ \xc3\xa9\xf0\x9f\x98\x80 \xc0\xaf \xed\xa0\x80 \xe2"});
  EXPECT_TEXT(
      "\nscheduler_timers{scheduler=\"\\\"} 1\\n\\\\ \xc3\xa9\xf0\x9f\x98\x80 "
      "\\\\xc0\\\\xaf \\\\xed\\\\xa0\\\\x80 \\\\xe2\"} 0\n");
  fixture_finish();
}

TEST(a_histogram_has_cumulative_buckets_in_seconds) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.name = "s", .flags = UVS_TIMINGS});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  EXPECT_TEXT("exec_seconds_bucket{scheduler=\"s\",le=\"0.000005\"} ");
  EXPECT_TEXT(
      "scheduler_task_exec_seconds_bucket{scheduler=\"s\",le=\"50\"} 1\n"
      "scheduler_task_exec_seconds_bucket{scheduler=\"s\",le=\"100\"} 1\n"
      "scheduler_task_exec_seconds_bucket{scheduler=\"s\",le=\"+Inf\"} 1\n"
      "scheduler_task_exec_seconds_sum{scheduler=\"s\"} 0");
  EXPECT_TEXT("exec_seconds_count{scheduler=\"s\"} 1\n");
  fixture_finish();
}

static int try_meter(uvs_meter_t** meter, uvs_meter_options_t options) {
  options.help = "Help.";
  return uvs_meter_create(meter, fx.sched, &options);
}

static uvs_meter_options_t claimed(const char* stream) {
  return (uvs_meter_options_t){
      .name = "jobs.claimed", .label_name = "stream", .label_value = stream};
}

TEST(meters_are_exported_with_their_scheduler) {
  uvs_meter_t* meters[3];
  uvs_sched_t* other;
  char stream[] = "mail";

  fixture_start((uvs_options_t){.name = "s"});
  other = create("other");
  REQUIRE_OK(try_meter(&meters[0], claimed(stream)));
  REQUIRE_OK(try_meter(
      &meters[1],
      (uvs_meter_options_t){.name = "jobs.skew_us", .type = UVS_METRIC_GAUGE}));
  stream[0] = '"';
  REQUIRE_OK(try_meter(&meters[2], claimed(stream)));
  uvs_meter_add(meters[0], 2);
  uvs_meter_add(meters[0], 3);
  uvs_meter_set(meters[1], -1050000);

  REQUIRE_EQ(read_metric("jobs.claimed", "mail").value, 5);
  EXPECT_TEXT("# HELP jobs_claimed_total Help.\n"
              "# TYPE jobs_claimed_total counter\n"
              "jobs_claimed_total{scheduler=\"s\",stream=\"mail\"} 5\n"
              "jobs_claimed_total{scheduler=\"s\",stream=\"\\\"ail\"} 0\n");
  EXPECT_TEXT("\njobs_skew_seconds{scheduler=\"s\"} -1.05\n");
  REQUIRE_EQ(occurrences(other, "jobs_"), 0);

  uvs_meter_destroy(meters[0]);
  REQUIRE_EQ(read_metric("jobs.claimed", "mail").found, 0);
  close_sched(other);
  fixture_finish();

  /* They may outlast the scheduler. */
  uvs_meter_add(meters[1], 1);
  uvs_meter_destroy(meters[1]);
  uvs_meter_destroy(meters[2]);
}

TEST(a_meter_that_would_spoil_the_export_is_refused) {
  static char too_long[202];
  static const uvs_meter_options_t invalid[] = {
      {.name = NULL},
      {.name = ""},
      {.name = "9a"},
      {.name = "a b"},
      {.name = too_long},
      {.name = "scheduler.timers"},
      {.name = "scheduler_timers"},
      {.name = "a", .type = UVS_METRIC_HISTOGRAM},
      {.name = "a", .label_name = "b"},
      {.name = "a", .label_value = "b"},
      {.name = "a", .label_name = "b", .label_value = ""},
      {.name = "a", .label_name = "b.c", .label_value = "d"},
      {.name = "a", .label_name = "scheduler", .label_value = "d"},
      {.name = "a", .reserved[7] = too_long},
  };
  const uvs_meter_options_t clashing[] = {
      claimed("mail"),
      {.name = "jobs_claimed"},
      {.name = "jobs.claimed.total", .type = UVS_METRIC_GAUGE},
  };
  uvs_meter_t* meter;
  uvs_meter_t* refused = NULL;

  memset(too_long, 'a', sizeof(too_long) - 1);
  fixture_start((uvs_options_t){0});
  REQUIRE_OK(try_meter(&meter, claimed("mail")));
  for (int i = 0; i < COUNT_OF(invalid); i++)
    REQUIRE_EQ(try_meter(&refused, invalid[i]), UV_EINVAL);
  for (int i = 0; i < COUNT_OF(clashing); i++)
    REQUIRE_EQ(try_meter(&refused, clashing[i]), UV_EEXIST);
  REQUIRE(refused == NULL);
  REQUIRE_EQ(uvs_metrics_visit(fx.sched, NULL, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_metrics_prometheus(fx.sched, NULL), UV_EINVAL);
  uvs_meter_destroy(meter);
  fixture_finish();
}

static atomic_int stop;
static atomic_int exports;
static race_t race; /* side 1 wins if an export has the meter */

static void keep_exporting(void* arg) {
  (void) arg;
  for (; !stop; exports++) {
    int found = occurrences(NULL, "# TYPE jobs_claimed_total");

    REQUIRE(found <= 1);
    race_won(&race, found);
  }
}

TEST(an_export_may_race_with_schedulers_and_meters_that_come_and_go) {
  uv_thread_t exporter = thread_start(keep_exporting, NULL);

  RACE_UNTIL(round, 100, exports >= 100 && race_both_won(&race)) {
    probe_t probe = {0};
    uvs_meter_t* meter;

    fixture_start((uvs_options_t){.flags = UVS_TIMINGS, .threads = 1});
    REQUIRE_OK(try_meter(&meter, claimed("mail")));
    REQUIRE_OK(probe_submit(fx.pool, &probe));
    RUN_UNTIL(probe.dones == 1);
    uvs_meter_destroy(meter);
    fixture_finish();
  }
  stop = 1;
  thread_join(exporter);
}
