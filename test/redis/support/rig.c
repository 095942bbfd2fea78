#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

atomic_int runs[MOST_JOBS];
atomic_int total_runs;
latch_t gate;

static const char* const labels[] = {UVS_REDIS_DISCONNECTED,
                                     UVS_REDIS_RECONNECTED,
                                     UVS_REDIS_DEAD_LETTER,
                                     UVS_REDIS_REFUSED};
static atomic_int event_counts[COUNT_OF(labels)];

static atomic_int* counter_of(const char* label) {
  for (int i = 0; i < COUNT_OF(labels); i++) {
    if (strcmp(labels[i], label) == 0)
      return &event_counts[i];
  }
  test_fail(__FILE__, __LINE__, label);
}

static void on_event(const uvs_event_t* event, void* data) {
  record_event(event, data);
  ++*counter_of(event->label);
}

int events(const char* label) {
  return *counter_of(label);
}

void rig_start(int threads) {
  store_start();
  fixture_start((uvs_options_t){.threads = threads});
}

void rig_finish(uvs_redis_t* node) {
  latch_open(&gate);
  if (node != NULL)
    close_node(node);
  fixture_finish();
  store_finish();
}

uvs_redis_options_t producer(void) {
  return (uvs_redis_options_t){
      .host = "127.0.0.1", .port = store.port, .on_event = on_event};
}

uvs_redis_options_t consumer(uvs_redis_handler_cb handler) {
  static const uvs_redis_stream_t jobs = {.name = "jobs"};
  uvs_redis_options_t options = producer();

  options.streams = &jobs;
  options.stream_count = 1;
  options.group = "g";
  options.executor = fx.pool;
  options.handler = handler;
  return options;
}

uvs_redis_t* open_node(uvs_redis_options_t options) {
  uvs_redis_t* node;

  REQUIRE_OK(uvs_redis_open(&node, fx.sched, &options));
  uvs_future_retain(uvs_redis_ready(node));
  REQUIRE_OK(outcome_of(uvs_redis_ready(node)));
  return node;
}

uvs_future_t* begin_close(uvs_redis_t* node, uint64_t grace_ms) {
  uvs_future_t* closed;

  REQUIRE_OK(uvs_redis_close(&closed, node, grace_ms));
  return closed;
}

void close_node(uvs_redis_t* node) {
  REQUIRE_OK(outcome_of(begin_close(node, UVS_FOREVER)));
}

int number_of(const uvs_redis_job_t* job) {
  return (int) strtol(uvs_redis_field(job, "n")->base, NULL, 10);
}

int count_run(const uvs_redis_job_t* job, void* data) {
  (void) data;
  runs[number_of(job)]++;
  total_runs++;
  return 0;
}

int wait_at_gate(const uvs_redis_job_t* job, void* data) {
  count_run(job, data);
  latch_wait(&gate);
  return 0;
}

uvs_future_t* add_number(uvs_redis_t* node, const char* stream, int n) {
  char text[16];
  size_t size = (size_t) snprintf(text, sizeof(text), "%d", n);
  uvs_redis_field_t field = {uv_buf_init("n", 1), {.base = text, .len = size}};
  uvs_future_t* id;

  REQUIRE_OK(uvs_redis_add(&id, node, stream, &field, 1));
  return id;
}

void expect_text(const char* file,
                 int line,
                 const char* text,
                 const char* part) {
  if (strstr(text, part) == NULL)
    ck_abort_msg("%s:%d: no \"%s\" in: %s", file, line, part, text);
}

void expect_failure(uvs_future_t* future, int status, const char* cause) {
  RUN_UNTIL(uvs_future_status(future) != UVS_PENDING);
  REQUIRE_EQ(uvs_future_status(future), status);
  EXPECT_TEXT(uvs_future_value(future), cause);
  uvs_future_release(future);
}

typedef struct {
  char name[64];
  int64_t sum;
  int found;
} search_t;

static void match(const uvs_metric_t* candidate, void* arg) {
  search_t* search = arg;

  if (strcmp(candidate->name, search->name) == 0) {
    search->sum += candidate->value;
    search->found++;
  }
}

int64_t metric(const char* name) {
  search_t search = {0};

  snprintf(search.name, sizeof(search.name), "redis.%s", name);
  REQUIRE_OK(uvs_metrics_visit(fx.sched, match, &search));
  REQUIRE(search.found > 0);
  return search.sum;
}
