/* Large jobs on a link that is slow for them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/proxy.h"
#include "support/rig.h"

enum { MIB = 1 << 20 };

static void add_directly(int count, size_t size) {
  uvs_redis_t* node = open_node(producer());

  for (int n = 0; n < count; n++)
    REQUIRE_OK(outcome_of(add_large(node, "jobs", n, size)));
  close_node(node);
}

static bool throttle(chunk_t* chunk) {
  chunk_throttle(chunk, 1000);
  return true;
}

/* Either crossing takes longer than the timeout, and the second that a read has
 * beyond it. */
TEST(bytes_that_flow_are_progress_in_both_directions) {
  rig_start(1);
  add_directly(1, 2800000);
  uvs_redis_options_t options = consumer(expect_first_attempt);
  options.port = proxy_start(throttle);
  options.timeout_ms = 1000;
  uvs_redis_t* node = open_node(options);

  uvs_future_t* id = add_large(node, "other", 0, 2800000);
  WAIT_UNTIL(total_runs == 1 || recorded(UVS_EVENT_REDIS).count > 0);
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  REQUIRE_OK(outcome_of(id));
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  REQUIRE_EQ(length_of("other"), 1);
  rig_finish(node);
  proxy_finish();
}

static bool hold_the_entry(chunk_t* chunk) {
  if (chunk_has(chunk, "bulk"))
    latch_wait(&gate);
  return true;
}

static long long idle_time_of_the_entry(void) {
  return ask("XPENDING jobs g - + 1")->element[0]->element[2]->integer;
}

TEST(an_entry_is_renewed_while_it_is_on_its_way) {
  rig_start(1);
  add_directly(1, MIB);
  uvs_redis_options_t options = consumer(expect_first_attempt);
  options.port = proxy_start(hold_the_entry);
  options.claim_idle_ms = 200;
  options.timeout_ms = 2 * DEADLINE_MS;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(pending_in("jobs") == 1);

  for (int renewals = 0; renewals < 2; renewals++) {
    WAIT_UNTIL(idle_time_of_the_entry() >= 20);
    WAIT_UNTIL(idle_time_of_the_entry() < 20);
  }
  REQUIRE_EQ(total_runs, 0);
  latch_open(&gate);
  WAIT_UNTIL(pending_in("jobs") == 0);
  REQUIRE_EQ(total_runs, 1);
  rig_finish(node);
  proxy_finish();
}

static atomic_bool entry_has_begun;

/* Only the first chunk of a large entry passes. */
static bool hold_the_rest(chunk_t* chunk) {
  static const char zeros[64];

  if (chunk->size >= sizeof(zeros) &&
      memcmp(chunk->bytes, zeros, sizeof(zeros)) == 0) {
    entry_has_begun = true;
    latch_wait(&gate);
  }
  return true;
}

TEST(a_close_does_not_wait_for_an_entry_that_is_on_its_way) {
  rig_start(1);
  add_directly(1, MIB);
  uvs_redis_options_t options = consumer(expect_first_attempt);
  options.port = proxy_start(hold_the_rest);
  options.timeout_ms = 2 * DEADLINE_MS;
  options.claim_idle_ms = 20 * DEADLINE_MS;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(entry_has_begun);

  close_node(node);
  REQUIRE_EQ(total_runs, 0);
  latch_open(&gate);
  options.port = store.port;
  node = open_node(options);
  WAIT_UNTIL(total_runs == 1);
  rig_finish(node);
  proxy_finish();
}

/* From the server's log of slow commands: XREADGROUP GROUP G NAME COUNT N. */
static long largest_read(void) {
  const redisReply* log = ask("SLOWLOG GET -1");
  long largest = 0;

  for (size_t i = 0; i < log->elements; i++) {
    redisReply** words = log->element[i]->element[3]->element;
    long count = strcmp(words[0]->str, "XREADGROUP") == 0
                     ? strtol(words[5]->str, NULL, 10)
                     : 0;

    largest = count > largest ? count : largest;
  }
  return largest;
}

static const struct {
  int count;
  size_t size;
  long batch;
} loads[] = {{8, 2000000, 1}, {40, MIB / 4 - 100, 4}, {300, 100, 64}};

TEST_EACH(a_batch_is_bounded_by_bytes, COUNT_OF(loads)) {
  rig_start(1);
  add_directly(loads[_i].count, loads[_i].size);
  ask("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 100000");
  uvs_redis_t* node = open_node(consumer(count_run));

  WAIT_UNTIL(total_runs == loads[_i].count);
  WAIT_UNTIL(largest_read() >= loads[_i].batch);
  REQUIRE_EQ(largest_read(), loads[_i].batch);
  rig_finish(node);
}

/* The small jobs make the batch grow. The server then hangs up rather than send
 * that many large ones, and would do so again for each batch of the same size.
 */
TEST(a_batch_that_never_arrives_is_followed_by_a_smaller_one) {
  enum { SMALL = 1 + 2 + 4 + 8, LARGE = 8 };

  rig_start(1);
  fill("jobs", SMALL);
  add_directly(LARGE, MIB);
  ask("CONFIG SET client-output-buffer-limit %s", "normal 3mb 0 0");
  uvs_redis_t* node = open_node(consumer(expect_first_attempt));

  WAIT_UNTIL(total_runs == SMALL + LARGE);
  REQUIRE(events(UVS_REDIS_DISCONNECTED) > 0);
  rig_finish(node);
}

enum { SHORT_IDLE_MS = 100 };

/* The node renews four times in its idle time. */
static bool outlast_a_renewal(chunk_t* chunk) {
  if (!chunk->to_server)
    usleep(SHORT_IDLE_MS / 2 * 1000);
  return true;
}

TEST(a_close_ends_though_a_renewal_is_always_due) {
  rig_start(1);
  uvs_redis_options_t options = consumer(count_run);
  options.port = proxy_start(outlast_a_renewal);
  options.claim_idle_ms = SHORT_IDLE_MS;

  close_node(open_node(options));
  REQUIRE_EQ(ask("XINFO CONSUMERS jobs g")->elements, 0);
  rig_finish(NULL);
  proxy_finish();
}
