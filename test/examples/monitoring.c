/* What an operator sees, as judged by Prometheus's own promtool. */
#include <stdlib.h>

#include "support/client.h"
#include "support/fixture.h"

/* The output is valid until the next call. */
static const char* run_on(const char* const* argv,
                          const char* text,
                          int status) {
  static char output[16384];
  FILE* input = tmpfile();
  child_t child;

  REQUIRE(input != NULL && fputs(text, input) >= 0);
  REQUIRE_OK(fseek(input, 0, SEEK_SET));
  child = child_start(argv, fileno(input), -1);
  output[fread(output, 1, sizeof(output) - 1, child.output)] = '\0';
  ck_assert_msg(child_finish(child) == status, "%s: %.2000s", argv[0], output);
  fclose(input);
  return output;
}

#define RUN_ON(text, status, ...) \
  run_on((const char* const[]){__VA_ARGS__, NULL}, text, status)

static void check_metrics(const char* text, int status) {
  RUN_ON(text, status, PROMTOOL, "check", "metrics");
}

static char* scrape(int fd) {
  reply_t reply;
  char* text;

  send_get(fd, "/metrics", ZSTD);
  reply = read_head(fd);
  REQUIRE_EQ(reply.status, 200);
  REQUIRE(has_header(&reply, "Content-Type: " UVS_PROMETHEUS_CONTENT_TYPE));
  text = calloc(1, reply.length + 1);
  REQUIRE(text != NULL);
  if (reply.length > 0)
    REQUIRE_EQ(recv(fd, text, reply.length, MSG_WAITALL), reply.length);
  return text;
}

TEST_EACH(fileserver_serves_metrics, SETUPS) {
  char* text;
  int fd;

  server_start(_i);
  fd = client_connect();
  send_get(fd, "/large", ZSTD);
  expect_file(fd, LARGE_SIZE);

  text = scrape(fd);
  if (_i == INLINE || _i == THREADPOOL) {
    ck_assert_str_eq(text, "");
  } else {
    check_metrics(text, 0);
    REQUIRE(strstr(text, "\nscheduler_task_executed_total{scheduler=\"files"));
    REQUIRE(strstr(text, "\nscheduler_task_exec_seconds_count{scheduler=\"f"));
    REQUIRE(!strstr(text, "exec_seconds_count{scheduler=\"fileserver\"} 0"));
  }
  free(text);

  send_get(fd, "/small", "");
  expect_file(fd, SMALL_SIZE);
  close(fd);
  server_finish();
}

TEST(promtool_refuses_what_is_malformed) {
  check_metrics("a{b=\"\xff\"} 1\n", 1);
}

TEST(promtool_takes_any_names_and_several_schedulers) {
  static const char* const names[] = {
      "twin", "twin", "a\"} 1\n# b\\", "\xff\xc3(\xed\xa0\x80 \xc3\xa9", ""};
  uvs_sched_t* scheds[COUNT_OF(names)];
  uvs_meter_t* meters[COUNT_OF(names)];
  uv_buf_t text;

  fixture_start_loop();
  for (int i = 0; i < COUNT_OF(names); i++) {
    uvs_options_t options = {
        .name = names[i], .host = fx.loop, .flags = UVS_TIMINGS};
    uvs_meter_options_t meter = {.name = "jobs.waited_us",
                                 .help = "A \\ and a\nnewline.",
                                 .label_name = "stream",
                                 .label_value = names[2]};

    REQUIRE_OK(uvs_sched_create(&scheds[i], &options));
    REQUIRE_OK(uvs_meter_create(&meters[i], scheds[i], &meter));
  }

  REQUIRE_OK(uvs_metrics_prometheus(NULL, &text));
  check_metrics(text.base, 0);
  uvs_free(text.base);
  for (int i = 0; i < COUNT_OF(names); i++) {
    uvs_meter_destroy(meters[i]);
    REQUIRE_OK(uvs_sched_close(scheds[i], UVS_FOREVER, NULL, NULL));
  }
  fixture_finish();
}

TEST(each_alert_fires_on_its_fault_and_not_on_a_near_miss) {
  const char* cases = SOURCE_DIR "/test/examples/alerts_test.yml";

  RUN_ON("", 0, PROMTOOL, "test", "rules", cases);
}

TEST(the_dashboard_and_the_alerts_ask_for_what_is_exported) {
  static const char queries[] = SOURCE_DIR "/test/examples/queries";
  uv_buf_t text;
  char* at;

  fixture_start((uvs_options_t){.flags = UVS_TIMINGS});
  REQUIRE_OK(uvs_metrics_prometheus(fx.sched, &text));
  RUN_ON(text.base, 0, queries, PROMTOOL);

  /* A label or a name that changes is noticed. */
  while ((at = strstr(text.base, "priority=")) != NULL)
    *at = 'x';
  REQUIRE(strstr(RUN_ON(text.base, 1, queries, PROMTOOL), "overdue_total"));
  while ((at = strstr(text.base, "loop_lag")) != NULL)
    *at = 'x';
  REQUIRE(strstr(RUN_ON(text.base, 1, queries, PROMTOOL), "No metric has"));
  uvs_free(text.base);
  fixture_finish();
}

TEST(watchdog_example_reports_each_fault_and_leads_to_its_line) {
  static const char* const in_order[] = {
      "running search for",
      "function search_for_ever (watchdog+0x",
      "context 1001",
      "done: search, ECANCELED",
      "suspected deadlock",
      "thread 0: blocked in transfer A to B",
      "context 1002, system call futex, stack",
      "thread 1: blocked in transfer B to A",
      "died in plugin",
      "done: plugin, ESRCH",
      "the host loop has not run",
      "is in synchronous read",
      "1 handle open (1 timer at 0x",
      "suspected 1, threads restarted 1"};
  const char* output = RUN_ON("", 0, WATCHDOG);
  const char* at = output;

  for (int i = 0; i < COUNT_OF(in_order); i++) {
    at = strstr(at, in_order[i]);
    ck_assert_msg(at != NULL, "no \"%s\" in: %.2000s", in_order[i], output);
  }

  output = RUN_ON(output, 0, SOURCE_DIR "/examples/watchdog/lines", WATCHDOG);
  REQUIRE(strstr(output, ": uv_sem_wait(&accounts[1 - from]);") != NULL);
  REQUIRE(strstr(output, ": uv_sem_wait(&stall_reported);") != NULL);
}
