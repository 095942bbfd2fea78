/* The server's error replies: which are waited out, and which fail an add. */
#include <string.h>

#include "support/proxy.h"
#include "support/rig.h"

static const struct {
  const char* reply;
  int status; /* of the add: 0 if it is sent again */
} errors[] = {
    {"LOADING Redis is loading the dataset in memory", 0},
    {"BUSY Valkey is busy running a script.", 0},
    {"NOREPLICAS Not enough good replicas to write.", 0},
    {"MISCONF Errors writing to the AOF file: No space left on device", 0},
    {"READONLY You can't write against a read only replica.", 0},
    {"REDIRECT 127.0.0.1:1", 0},
    {"MASTERDOWN Link with MASTER is down", 0},
    {"CLUSTERDOWN The cluster is down", 0},
    {"TRYAGAIN Multiple keys request during rehashing of slot", 0},
    {"ASK 9631 127.0.0.1:1", 0},
    {"MOVED 9631 ?:1", 0},
    {"NOAUTH Authentication required.", 0},
    {"NOPERM No permissions to access a key", UV_EACCES},
    {"WRONGTYPE Operation against a key", UV_EPROTOTYPE},
    {"OOM command not allowed when used memory > 'maxmemory'.", UV_EPROTO},
    {"BUSYKEY is not BUSY", UV_EPROTO},
    {"ERR The stream has exhausted the last possible ID", UV_EPROTO},
};

static _Atomic(const char*) next_error;

/* The reply to XADD is the only one that is a lone string. */
static bool replace_the_id(chunk_t* chunk) {
  const char* error = !chunk->to_server && chunk->bytes[0] == '$'
                          ? atomic_exchange(&next_error, NULL)
                          : NULL;

  if (error != NULL)
    chunk->size =
        (size_t) snprintf(chunk->bytes, sizeof(chunk->bytes), "-%s\r\n", error);
  return true;
}

TEST(each_error_is_waited_out_or_named) {
  rig_start(1);
  uvs_redis_options_t options = producer();
  options.port = proxy_start(replace_the_id);
  options.claim_idle_ms = 100; /* for a short tick */

  for (int i = 0; i < COUNT_OF(errors); i++) {
    uvs_redis_t* node = open_node(options);

    next_error = errors[i].reply;
    if (errors[i].status == 0)
      REQUIRE_OK(outcome_of(add_number(node, "jobs", i)));
    else
      expect_failure(
          add_number(node, "jobs", i), errors[i].status, errors[i].reply);
    REQUIRE(next_error == NULL);
    close_node(node);
  }
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 1); /* NOAUTH */
  rig_finish(NULL);
  proxy_finish();
}

TEST(a_shortage_of_replicas_delays_everything_and_loses_nothing) {
  rig_start(1);
  fill("jobs", 2);
  uvs_redis_options_t options = consumer(fail_job_zero);
  options.max_attempts = 1;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(metric("jobs.in_flight") == 2);

  ask("CONFIG SET min-replicas-to-write 1");
  uvs_future_t* id = add_number(node, "jobs", 2);
  latch_open(&gate);
  WAIT_UNTIL(strstr(recorded(UVS_EVENT_REDIS).message, "XGROUP") != NULL);
  EXPECT_EVENT("NOREPLICAS");
  REQUIRE_EQ(uvs_future_status(id), UVS_PENDING);

  ask("CONFIG SET min-replicas-to-write 0");
  REQUIRE_OK(outcome_of(id));
  WAIT_UNTIL(total_runs == 3 && pending_in("jobs") == 0);
  REQUIRE_EQ(length_of("jobs:dead"), 1);
  EXPECT_TEXT(
      ask("XRANGE jobs:dead - +")->element[0]->element[1]->element[9]->str,
      "EIO");
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 0);
  rig_finish(node);
}

static atomic_int cut_adds;

static bool cut_two_adds(chunk_t* chunk) {
  return !chunk_has(chunk, "XADD") || ++cut_adds > 2;
}

TEST(a_dead_letter_keeps_its_cause_through_an_outage) {
  rig_start(1);
  latch_open(&gate);
  fill("jobs", 1);
  uvs_redis_options_t options = consumer(fail_job_zero);
  options.port = proxy_start(cut_two_adds);
  options.max_attempts = 1;
  options.add_timeout_ms = 1;
  options.claim_idle_ms = 200;
  uvs_redis_t* node = open_node(options);

  WAIT_UNTIL(events(UVS_REDIS_DEAD_LETTER) > 0);
  EXPECT_EVENT("after attempt 1: EIO");
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 0);
  rig_finish(node);
  proxy_finish();
}

TEST(an_add_gives_up_on_a_shortage_that_lasts) {
  rig_start(1);
  uvs_redis_options_t options = producer();
  options.add_timeout_ms = 100;
  uvs_redis_t* node = open_node(options);

  ask("CONFIG SET min-replicas-to-write 1");
  expect_failure(add_number(node, "jobs", 0), UV_ENOTCONN, "NOREPLICAS");
  rig_finish(node);
}

/* A line feed, a backslash, a C1 control, a malformed byte and a letter. */
#define ODD_NAME "a\n\\\xc2\x9b\xff\xc3\xa9"
#define ODD_NAME_ESCAPED "\"a\\x0a\\\\\\xc2\\x9b\\xff\xc3\xa9\""

TEST(names_are_escaped_once_in_events_and_errors) {
  uvs_redis_stream_t stream = {.name = ODD_NAME};

  rig_start(1);
  latch_open(&gate);
  ask("SET %s 1", ODD_NAME);
  uvs_redis_options_t options = consumer(fail_job_zero);
  options.streams = &stream;
  options.max_attempts = 1;
  close_node(open_failing(options, UV_EPROTOTYPE, ODD_NAME_ESCAPED));

  stream = (uvs_redis_stream_t){.name = "jobs", .dead_letter = ODD_NAME};
  uvs_redis_t* node = open_node(options);
  expect_failure(
      add_number(node, ODD_NAME, 0), UV_EPROTOTYPE, ODD_NAME_ESCAPED);
  fill("jobs", 1);
  WAIT_UNTIL(events(UVS_REDIS_REFUSED) == 2);
  EXPECT_EVENT("stays pending: XADD " ODD_NAME_ESCAPED);
  rig_finish(node);
}
