/* What an operator sees, as judged by Prometheus's own promtool. */
#include <stdlib.h>

#include "support/client.h"
#include "support/fixture.h"

/* `what` is "metrics" or "rules". */
static void expect_promtool(const char* what, const char* text, int status) {
  const char* const argv[] = {PROMTOOL,
                              "check",
                              what,
                              strcmp(what, "rules") == 0 ? "/dev/stdin" : NULL,
                              NULL};
  FILE* input = tmpfile();
  char output[2048];
  child_t child;

  REQUIRE(input != NULL && fputs(text, input) >= 0);
  REQUIRE_OK(fseek(input, 0, SEEK_SET));
  child = child_start(argv, fileno(input), -1);
  output[fread(output, 1, sizeof(output) - 1, child.output)] = '\0';
  ck_assert_msg(child_finish(child) == status, "promtool: %s", output);
  fclose(input);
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
    expect_promtool("metrics", text, 0);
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
  expect_promtool("metrics", "a{b=\"\xff\"} 1\n", 1);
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
  expect_promtool("metrics", text.base, 0);
  uvs_free(text.base);
  for (int i = 0; i < COUNT_OF(names); i++) {
    uvs_meter_destroy(meters[i]);
    REQUIRE_OK(uvs_sched_close(scheds[i], UVS_FOREVER, NULL, NULL));
  }
  fixture_finish();
}

TEST(promtool_takes_the_alert_rules_of_the_docs) {
  static char page[65536];
  FILE* file = fopen(METRICS_PAGE, "r");
  char* rules;

  REQUIRE(file != NULL && fread(page, 1, sizeof(page) - 1, file) > 0);
  fclose(file);
  rules = strstr(page, "groups:\n");
  REQUIRE(rules != NULL && strstr(rules, "```") != NULL);
  *strstr(rules, "```") = '\0';
  expect_promtool("rules", rules, 0);
}

TEST(watchdog_example_reports_each_fault) {
  static const char* const in_order[] = {"running search for",
                                         "done: search, ECANCELED",
                                         "suspected deadlock",
                                         "thread 0: blocked in transfer A to B",
                                         "thread 1: blocked in transfer B to A",
                                         "died in plugin",
                                         "done: plugin, ESRCH",
                                         "the host loop has not run",
                                         "suspected 1, threads restarted 1"};
  child_t child =
      child_start((const char* const[]){WATCHDOG, NULL}, STDIN_FILENO, -1);
  char output[8192];
  const char* at = output;

  output[fread(output, 1, sizeof(output) - 1, child.output)] = '\0';
  REQUIRE_OK(child_finish(child));
  for (int i = 0; i < COUNT_OF(in_order); i++) {
    at = strstr(at, in_order[i]);
    ck_assert_msg(at != NULL, "no \"%s\" in: %.2000s", in_order[i], output);
  }
}
