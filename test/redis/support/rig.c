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
  REQUIRE(strstr(event->message, SECRET) == NULL);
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

static uvs_redis_t* start_node(uvs_redis_options_t options,
                               const uvs_redis_server_t* server) {
  uvs_redis_t* node;

  if (server != NULL && server->url != NULL) {
    options.host = NULL;
    options.port = 0;
  }
  REQUIRE_OK(server != NULL
                 ? uvs_redis_open_ex(&node, fx.sched, &options, server)
                 : uvs_redis_open(&node, fx.sched, &options));
  return node;
}

static uvs_redis_t* expect_ready(uvs_redis_t* node) {
  uvs_future_t* ready = uvs_redis_ready(node);

  RUN_UNTIL(uvs_future_status(ready) != UVS_PENDING);
  if (uvs_future_status(ready) != 0)
    test_fail(__FILE__, __LINE__, uvs_future_value(ready));
  return node;
}

static uvs_redis_t* expect_not_ready(uvs_redis_t* node,
                                     int status,
                                     const char* cause) {
  uvs_future_retain(uvs_redis_ready(node));
  expect_failure(uvs_redis_ready(node), status, cause);
  EXPECT_EVENT(cause);
  return node;
}

uvs_redis_t* open_node(uvs_redis_options_t options) {
  return expect_ready(start_node(options, NULL));
}

uvs_redis_t* open_at(uvs_redis_options_t options, uvs_redis_server_t server) {
  return expect_ready(start_node(options, &server));
}

uvs_redis_t* open_failing(uvs_redis_options_t options,
                          int status,
                          const char* cause) {
  return expect_not_ready(start_node(options, NULL), status, cause);
}

uvs_redis_t* open_failing_at(uvs_redis_options_t options,
                             uvs_redis_server_t server,
                             int status,
                             const char* cause) {
  return expect_not_ready(start_node(options, &server), status, cause);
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

int expect_first_attempt(const uvs_redis_job_t* job, void* data) {
  REQUIRE_EQ(job->attempt, 1);
  return count_run(job, data);
}

int wait_at_gate(const uvs_redis_job_t* job, void* data) {
  count_run(job, data);
  latch_wait(&gate);
  return 0;
}

int wait_in_first_attempt(const uvs_redis_job_t* job, void* data) {
  REQUIRE_EQ(job->attempt, 1);
  return wait_at_gate(job, data);
}

int fail_job_zero(const uvs_redis_job_t* job, void* data) {
  wait_at_gate(job, data);
  return number_of(job) == 0 ? UV_EIO : 0;
}

uvs_future_t* add_large(uvs_redis_t* node,
                        const char* stream,
                        int n,
                        size_t size) {
  static char zeros[4 << 20];
  char text[16];
  size_t digits = (size_t) snprintf(text, sizeof(text), "%d", n);
  uvs_redis_field_t fields[] = {
      {uv_buf_init("n", 1), {.base = text, .len = digits}},
      {uv_buf_init("bulk", 4), {.base = zeros, .len = size}}};
  uvs_future_t* id;

  REQUIRE(size <= sizeof(zeros));
  REQUIRE_OK(uvs_redis_add(&id, node, stream, fields, size > 0 ? 2 : 1));
  return id;
}

uvs_future_t* add_number(uvs_redis_t* node, const char* stream, int n) {
  return add_large(node, stream, n, 0);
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
  EXPECT_TEXT(uvs_future_status(future) < 0 ? uvs_future_value(future) : "",
              cause);
  REQUIRE_EQ(uvs_future_status(future), status);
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
