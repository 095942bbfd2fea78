/* Names stay distinct and whole UTF-8, in Prometheus text and in events. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bare_loop.h"
#include "support/deaths.h"

/* Malformed names, and well-formed ones that a repair of those might yield. */
static const char* const names[] = {"a\xff",
                                    "a\xfe",
                                    "a\xc3",
                                    "a\xc0\x80",
                                    "a\xed\xa0\x80",
                                    "a\xe2\x82",
                                    "a\xe2\x82\xac",
                                    "a\xc3\xbf",
                                    "a\xef\xbf\xbd",
                                    "a\\xff",
                                    "a\\\\xff",
                                    "a\\\xff",
                                    "a%ff",
                                    "a?",
                                    "a"};

static void require_utf8(const char* text) {
#ifdef _WIN32
  REQUIRE(
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0));
#else
  REQUIRE(setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "UTF-8"));
  REQUIRE(mbstowcs(NULL, text, 0) != (size_t) -1);
#endif
}

static void require_distinct_and_free(char** texts, int count) {
  for (int i = 0; i < count; i++) {
    for (int j = i + 1; j < count; j++)
      ck_assert_msg(strcmp(texts[i], texts[j]) != 0,
                    "names %d and %d both give %.100s",
                    i,
                    j,
                    texts[i]);
    free(texts[i]);
  }
}

/* ---- Prometheus ---- */

static char* export_text(uvs_sched_t* sched) {
  uv_buf_t text;

  REQUIRE_OK(uvs_metrics_prometheus(sched, &text));
  require_utf8(text.base);
  return text.base;
}

/* The value of the first label that follows `prefix`, as a scraper reads it. */
static char* scraped_value(uvs_sched_t* sched, const char* prefix) {
  char* text = export_text(sched);
  const char* at = strstr(text, prefix);
  char value[256];
  size_t length = 0;

  REQUIRE(at != NULL);
  for (at += strlen(prefix); *at != '"'; at++) {
    if (*at == '\\') {
      at++;
      REQUIRE(*at == '\\' || *at == '"');
    }
    REQUIRE(length < sizeof(value) - 1);
    value[length++] = *at;
  }
  uvs_free(text);
  value[length] = '\0';
  return strdup(value);
}

static char* scraped_label(const char* name) {
  const uvs_meter_options_t options = {
      .name = "calls", .help = name, .label_name = "peer", .label_value = name};
  uvs_meter_t* meter;
  char* value;

  REQUIRE_OK(uvs_meter_create(&meter, fx.sched, &options));
  value = scraped_value(fx.sched, "peer=\"");
  uvs_meter_destroy(meter);
  return value;
}

static uvs_sched_t* create_named(const char* name) {
  return sched_create_on(
      fx.loop, (uvs_options_t){.name = name, .flags = UVS_LAZY_START});
}

static void close_and_run(uvs_sched_t* sched) {
  atomic_int closes = 0;

  REQUIRE_OK(uvs_sched_close(sched, 0, count_close, &closes));
  RUN_UNTIL(closes == 1);
}

static char* scraped_scheduler(const char* name) {
  uvs_sched_t* sched = create_named(name);
  char* value = scraped_value(sched, "scheduler=\"");

  close_and_run(sched);
  return value;
}

static char* (*const scrapers[])(const char*) = {scraped_label,
                                                 scraped_scheduler};

TEST_EACH(malformed_names_are_scraped_as_distinct_ones, COUNT_OF(scrapers)) {
  char* values[COUNT_OF(names)];

  fixture_start((uvs_options_t){.threads = 1});
  for (int i = 0; i < COUNT_OF(names); i++)
    values[i] = scrapers[_i](names[i]);
  require_distinct_and_free(values, COUNT_OF(values));
  fixture_finish();
}

TEST_EACH(a_name_differs_from_its_own_spelling, COUNT_OF(scrapers)) {
  char* values[3];

  fixture_start((uvs_options_t){.threads = 1});
  values[0] = scrapers[_i]("a\xff");
  for (int i = 1; i < COUNT_OF(values); i++)
    values[i] = scrapers[_i](values[i - 1]);
  require_distinct_and_free(values, COUNT_OF(values));
  fixture_finish();
}

TEST_EACH(an_ordinary_name_is_scraped_as_it_is, COUNT_OF(scrapers)) {
  const char* name = "caf\xc3\xa9 \"50%\" \xf0\x9f\x98\x80";
  char* value;

  fixture_start((uvs_options_t){.threads = 1});
  value = scrapers[_i](name);
  ck_assert_str_eq(value, name);
  free(value);
  fixture_finish();
}

static int create_meter(uvs_meter_t** meter, const char* name, int32_t type) {
  return uvs_meter_create(
      meter,
      fx.sched,
      &(uvs_meter_options_t){.name = name, .help = "Help.", .type = type});
}

TEST_EACH(a_counter_ends_in_one_total, 4) {
  const char* given[] = {"jobs", "jobs_total", "jobs.total", "subtotal"};
  uvs_meter_t* meter;
  char* text;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(create_meter(&meter, given[_i], UVS_METRIC_COUNTER));
  text = export_text(fx.sched);
  REQUIRE(strstr(text, _i < 3 ? "\njobs_total{" : "\nsubtotal_total{") != NULL);
  REQUIRE(strstr(text, "_total_total") == NULL);
  uvs_free(text);
  uvs_meter_destroy(meter);
  fixture_finish();
}

TEST_EACH(counters_with_and_without_total_clash, 2) {
  const char* given[] = {"jobs", "jobs_total"};
  uvs_meter_t* first;
  uvs_meter_t* second;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(create_meter(&first, given[_i], UVS_METRIC_COUNTER));
  REQUIRE_EQ(create_meter(&second, given[!_i], UVS_METRIC_COUNTER), UV_EEXIST);
  uvs_meter_destroy(first);
  REQUIRE_OK(create_meter(&second, given[!_i], UVS_METRIC_COUNTER));
  uvs_meter_destroy(second);
  fixture_finish();
}

/* ---- Events ---- */

static _Atomic(char*) message;

static void keep_message(const uvs_event_t* event, void* data) {
  (void) data;
  free(atomic_exchange(&message, strdup(event->message)));
}

static char* take_message(void) {
  RUN_UNTIL(message != NULL);
  require_utf8(message);
  return atomic_exchange(&message, NULL);
}

/* A fifth scheduler raises an event whose text depends on its name alone. */
static char* message_naming_scheduler(const char* name) {
  const uvs_options_t options = {.name = name,
                                 .host = fx.loop,
                                 .flags = UVS_LAZY_START,
                                 .on_event = keep_message};
  uvs_sched_t* scheds[4];

  for (int i = 0; i < 3; i++)
    scheds[i] = create_named("other");
  REQUIRE_OK(uvs_sched_create(&scheds[3], &options));
  for (int i = 0; i < COUNT_OF(scheds); i++)
    REQUIRE_OK(uvs_sched_close(scheds[i], 0, NULL, NULL));
  run_to_end(fx.loop);
  return take_message();
}

static char* message_naming_task(const char* label) {
  probe_t probe = {.task.label = label};

  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, deadly_work, probe_done));
  RUN_UNTIL(probe.dones == 1);
  return take_message();
}

static char* (*const messages[])(const char*) = {message_naming_scheduler,
                                                 message_naming_task};

static void start_with_messages(void) {
  fixture_start((uvs_options_t){
      .threads = 1, .flags = UVS_BLOCKING, .on_event = keep_message});
}

TEST_EACH(malformed_names_give_distinct_messages, COUNT_OF(messages)) {
  char* texts[COUNT_OF(names)];

  start_with_messages();
  for (int i = 0; i < COUNT_OF(names); i++)
    texts[i] = messages[_i](names[i]);
  require_distinct_and_free(texts, COUNT_OF(texts));
  fixture_finish();
}

/* The three offsets put a character across wherever a cut might be. */
TEST_EACH(long_names_give_whole_and_distinct_messages, COUNT_OF(messages)) {
  static char long_names[6][3000];
  char* texts[COUNT_OF(long_names)];

  start_with_messages();
  for (int i = 0; i < COUNT_OF(long_names); i++) {
    char* name = long_names[i];
    size_t length = (size_t) i / 2;

    memset(name, 'a', length);
    while (length < sizeof(long_names[0]) - 8)
      length += (size_t) sprintf(name + length, "\xe2\x82\xac");
    name[length] = i % 2 ? 'x' : 'y';
    texts[i] = messages[_i](name);
  }
  require_distinct_and_free(texts, COUNT_OF(texts));
  fixture_finish();
}
