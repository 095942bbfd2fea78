/* Adding jobs. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "support/rig.h"

enum { THREADS = 4, EACH = 500, LARGE = 4 << 20 };

static void add_many(void* node) {
  static atomic_int started;
  int first = started++ * EACH;
  uvs_future_t* ids[EACH];

  for (int i = 0; i < EACH; i++)
    ids[i] = add_number(node, "jobs", first + i);
  for (int i = 0; i < EACH; i++) {
    REQUIRE_OK(uvs_future_wait(ids[i], DEADLINE_MS));
    REQUIRE_OK(uvs_future_status(ids[i]));
    uvs_future_release(ids[i]);
  }
}

static int check_order(const uvs_redis_job_t* job, void* data) {
  int n = number_of(job);

  REQUIRE(n % EACH == 0 || runs[n - 1] == 1);
  return count_run(job, data);
}

TEST(threads_add_at_once_and_each_keeps_its_order) {
  uv_thread_t threads[THREADS];

  rig_start(1);
  uvs_redis_t* node = open_node(consumer(check_order));
  for (int i = 0; i < THREADS; i++)
    threads[i] = thread_start(add_many, node);
  for (int i = 0; i < THREADS; i++)
    thread_join(threads[i]);
  WAIT_UNTIL(total_runs == THREADS * EACH);
  REQUIRE_EQ(length_of("jobs"), THREADS * EACH);
  rig_finish(node);
}

static int compare_payload(const uvs_redis_job_t* job, void* data) {
  const uvs_redis_field_t* sent = data;

  REQUIRE_EQ(job->field_count, 2);
  for (int i = 0; i < 2; i++) {
    REQUIRE_EQ(job->fields[i].name.len, sent[i].name.len);
    REQUIRE_EQ(job->fields[i].value.len, sent[i].value.len);
  }
  REQUIRE_OK(memcmp(job->fields[0].name.base, sent->name.base, sent->name.len));
  REQUIRE_OK(memcmp(job->fields[0].value.base, sent->value.base, LARGE));
  total_runs++;
  return 0;
}

TEST(names_and_payloads_are_any_bytes) {
  static char payload[LARGE];
  uvs_redis_stream_t stream = {.name = "a %s b\r\nFLUSHALL\r\n"};
  uvs_redis_field_t fields[2] = {
      {uv_buf_init("\0\r\n%b", 5), uv_buf_init(payload, LARGE)}};
  uvs_redis_options_t options;
  uvs_future_t* id;

  for (size_t i = 0; i < LARGE; i++)
    payload[i] = (char) (i % 251);
  rig_start(1);
  options = consumer(compare_payload);
  options.streams = &stream;
  options.group = "my group %d";
  options.data = fields;
  uvs_redis_t* node = open_node(options);

  REQUIRE_OK(uvs_redis_add(&id, node, stream.name, fields, 2));
  WAIT_UNTIL(total_runs == 1 && uvs_future_status(id) == 0);
  ck_assert_str_eq(
      ask("XRANGE %s - +", stream.name)->element[0]->element[0]->str,
      uvs_future_value(id));
  uvs_future_release(id);
  rig_finish(node);
}

TEST(a_refused_add_names_the_cause_and_harms_no_other) {
  rig_start(1);
  ask("SET %s 1", "a\nstring");
  uvs_redis_t* node = open_node(producer());
  uvs_future_t* refused = add_number(node, "a\nstring", 0);

  REQUIRE_OK(outcome_of(add_number(node, "jobs", 1)));
  expect_failure(refused, UV_EPROTOTYPE, "XADD \"a\\x0astring\": WRONGTYPE");
  ask("CONFIG SET maxmemory 1");
  expect_failure(add_number(node, "jobs", 2), UV_EPROTO, "OOM");
  REQUIRE_EQ(length_of("jobs"), 1);
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  rig_finish(node);
}

/* The server says why and hangs up, while the node is still writing. */
TEST(an_add_that_is_too_large_for_the_server_is_named_and_harms_no_other) {
  enum { HUGE_SIZE = 32 << 20 }; /* more than the sockets' buffers */
  char* bytes = calloc(1, HUGE_SIZE);
  uvs_redis_field_t field = {uv_buf_init("n", 1),
                             uv_buf_init(bytes, HUGE_SIZE)};
  uvs_future_t* refused;

  rig_start(1);
  ask("CONFIG SET proto-max-bulk-len 1mb");
  uvs_redis_t* node = open_node(producer());
  REQUIRE_OK(uvs_redis_add(&refused, node, "jobs", &field, 1));
  free(bytes);
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 1)));
  expect_failure(refused, UV_EPROTO, "invalid bulk length");
  rig_finish(node);
}

TEST(bad_adds_are_refused_at_once) {
  uvs_redis_field_t field = {uv_buf_init("n", 1), uv_buf_init(NULL, 1)};
  uvs_future_t* id;

  rig_start(1);
  uvs_redis_t* node = open_node(producer());
  REQUIRE_EQ(uvs_redis_add(&id, node, "jobs", &field, 1), UV_EINVAL);
  field.value = uv_buf_init("", 512 << 20);
  REQUIRE_EQ(uvs_redis_add(&id, node, "jobs", &field, 1), UV_E2BIG);
  field.value.len = 0;
  REQUIRE_EQ(uvs_redis_add(&id, node, "jobs", &field, 65537), UV_E2BIG);
  REQUIRE_EQ(uvs_redis_add(&id, node, "jobs", &field, 0), UV_EINVAL);
  REQUIRE_EQ(uvs_redis_add(&id, node, "", &field, 1), UV_EINVAL);
  REQUIRE_EQ(uvs_redis_add(NULL, node, "jobs", &field, 1), UV_EINVAL);
  REQUIRE_EQ(ask("DBSIZE")->integer, 0);
  rig_finish(node);
}

TEST(adds_wait_for_the_server_within_their_bound) {
  uvs_redis_field_t field = {uv_buf_init("n", 1), uv_buf_init("2", 1)};
  uvs_redis_options_t options;
  uvs_future_t* excess;

  rig_start(1);
  options = producer();
  options.max_adds = 2;
  uvs_redis_t* node = open_node(options);
  store_kill();
  WAIT_UNTIL(events(UVS_REDIS_DISCONNECTED) > 0);

  uvs_future_t* cancelled = add_number(node, "jobs", 0);
  uvs_future_t* kept = add_number(node, "jobs", 1);
  REQUIRE_EQ(uvs_redis_add(&excess, node, "jobs", &field, 1), UV_EAGAIN);
  REQUIRE_OK(uvs_future_cancel(cancelled));
  store_start();
  REQUIRE_OK(outcome_of(kept));
  REQUIRE_EQ(outcome_of(cancelled), UV_ECANCELED);
  REQUIRE_EQ(length_of("jobs"), 1);
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 2)));
  rig_finish(node);
}

TEST(an_add_gives_up_on_a_server_that_stays_away) {
  uvs_redis_options_t options;

  rig_start(1);
  options = producer();
  options.add_timeout_ms = 100;
  uvs_redis_t* node = open_node(options);
  store_kill();
  WAIT_UNTIL(strstr(recorded(UVS_EVENT_REDIS).message, "refused"));
  expect_failure(add_number(node, "jobs", 0), UV_ENOTCONN, "refused");
  rig_finish(node);
}

TEST(an_add_gives_up_on_a_first_connection_that_hangs) {
  uvs_redis_options_t options;
  uvs_redis_t* node;

  rig_start(1);
  store_signal(SIGSTOP);
  options = producer();
  options.timeout_ms = 2 * DEADLINE_MS;
  options.add_timeout_ms = 100;
  REQUIRE_OK(uvs_redis_open(&node, fx.sched, &options));
  expect_failure(add_number(node, "jobs", 0), UV_ENOTCONN, "not answered");
  rig_finish(node);
}

enum { BACKLOG = 8 };

/* Where the server's log of slow commands, newest first, has its XACK. */
static size_t adds_after_the_acknowledgement(void) {
  const redisReply* log = ask("SLOWLOG GET -1");
  size_t adds = 0;

  for (size_t i = 0; i < log->elements; i++) {
    const char* command = log->element[i]->element[3]->element[0]->str;

    if (strcmp(command, "XACK") == 0)
      break;
    adds += strcmp(command, "XADD") == 0;
  }
  return adds;
}

/* Renewals take the same way, and a late one costs a live node its job. */
TEST(an_acknowledgement_overtakes_a_backlog_of_adds) {
  static char payload[LARGE];
  uvs_redis_field_t field = {uv_buf_init("n", 1), uv_buf_init(payload, LARGE)};
  uvs_future_t* id;

  rig_start(1);
  fill("jobs", 1);
  uvs_redis_t* node = open_node(consumer(wait_at_gate));
  WAIT_UNTIL(total_runs == 1);
  ask("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 100000");

  store_signal(SIGSTOP);
  for (int i = 0; i < BACKLOG; i++) {
    REQUIRE_OK(uvs_redis_add(&id, node, "other", &field, 1));
    uvs_future_release(id);
  }
  latch_open(&gate);
  WAIT_UNTIL(metric("jobs.in_flight") == 0);
  store_signal(SIGCONT);
  close_node(node);

  REQUIRE_EQ(length_of("other"), BACKLOG);
  REQUIRE(adds_after_the_acknowledgement() >= BACKLOG - 1);
  rig_finish(NULL);
}
