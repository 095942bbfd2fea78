/* Looking up host names, with a resolver of the test's own. */
#include <netdb.h>
#include <string.h>

#include "support/interpose.h"
#include "support/proxy.h"
#include "support/rig.h"

static latch_t resolver_answers;
static atomic_int lookups;

INTERPOSE(getaddrinfo);

/* Nothing listens on the first address of "two.test". The answer for
 * "known.test" is there at once, like one that came between two attempts. */
int interposed_getaddrinfo(const char* host,
                           const char* service,
                           const struct addrinfo* hints,
                           struct addrinfo** result) {
  struct addrinfo numeric = *hints;
  bool is_name = strstr(host, ".test") != NULL;

  numeric.ai_flags |= AI_NUMERICHOST;
  if (strcmp(host, "known.test") == 0) {
    lookups++;
    return REAL(getaddrinfo)("127.0.0.1", service, &numeric, result);
  }
  if (!is_name || (hints->ai_flags & AI_NUMERICHOST) != 0)
    return REAL(getaddrinfo)(host, service, &numeric, result);

  lookups++;
  if (strcmp(host, "unknown.test") == 0)
    return EAI_NONAME;
  if (strcmp(host, "two.test") == 0) {
    REQUIRE_OK(REAL(getaddrinfo)("127.0.0.2", service, &numeric, result));
    result = &(*result)->ai_next;
  } else {
    latch_wait(&resolver_answers);
  }
  return REAL(getaddrinfo)("127.0.0.1", service, &numeric, result);
}

static uvs_redis_options_t at_host(const char* host) {
  uvs_redis_options_t options = consumer(count_run);

  options.host = host;
  return options;
}

TEST(a_close_does_not_wait_for_the_resolver) {
  rig_start(1);
  uvs_redis_options_t options = at_host("slow.test");
  uvs_redis_t* node;
  options.timeout_ms = 2 * DEADLINE_MS;
  REQUIRE_OK(uvs_redis_open(&node, fx.sched, &options));
  uvs_future_t* id = add_number(node, "jobs", 0);
  WAIT_UNTIL(lookups == 1);

  int threads = count_threads();
  REQUIRE_EQ(outcome_of(begin_close(node, 10)), UV_ETIMEDOUT);
  expect_failure(id, UV_ENOTCONN, "no connection");
  latch_open(&resolver_answers);
  WAIT_UNTIL(count_threads() <= threads - 2); /* the node's and the lookup's */
  rig_finish(NULL);
}

static bool redirect_adds(chunk_t* chunk) {
  if (!chunk->to_server && chunk->bytes[0] == '$')
    chunk->size = (size_t) snprintf(chunk->bytes,
                                    sizeof(chunk->bytes),
                                    "-MOVED 9631 slow.test:%d\r\n",
                                    store.port);
  return true;
}

TEST(a_close_does_not_wait_for_the_name_in_a_redirection) {
  rig_start(1);
  uvs_redis_options_t options = producer();
  options.port = proxy_start(redirect_adds);
  options.timeout_ms = 2 * DEADLINE_MS;
  uvs_redis_t* node = open_node(options);
  uvs_future_t* id = add_number(node, "jobs", 0);
  WAIT_UNTIL(lookups == 1);

  int threads = count_threads();
  REQUIRE_EQ(outcome_of(begin_close(node, 10)), UV_ETIMEDOUT);
  expect_failure(id, UV_ENOTCONN, "no connection");
  proxy_finish();
  latch_open(&resolver_answers);
  WAIT_UNTIL(count_threads() <= threads - 5); /* the proxy had three */
  rig_finish(NULL);
}

TEST(an_add_gives_up_on_the_name_in_a_redirection) {
  rig_start(1);
  uvs_redis_options_t options = producer();
  options.port = proxy_start(redirect_adds);
  options.timeout_ms = 2 * DEADLINE_MS;
  options.add_timeout_ms = 1;
  uvs_redis_t* node = open_node(options);

  expect_failure(add_number(node, "jobs", 0), UV_ENOTCONN, "not answered yet");
  latch_open(&resolver_answers);
  WAIT_UNTIL(outcome_of(add_number(node, "jobs", 1)) == 0);
  rig_finish(node);
  proxy_finish();
}

TEST(one_answer_serves_all_the_connections_of_an_attempt) {
  rig_start(1);
  uvs_redis_t* node = open_node(at_host("known.test"));

  REQUIRE_EQ(lookups, 1);
  rig_finish(node);
}

TEST(a_slow_resolver_times_out_and_is_asked_only_once) {
  rig_start(1);
  fill("jobs", 1);
  uvs_redis_options_t options = at_host("slow.test");
  options.timeout_ms = 100;
  options.claim_idle_ms = 100;
  uvs_redis_t* node =
      open_failing(options, UV_ENOTCONN, "the resolver does not answer");

  run_host_for(300);
  REQUIRE(lookups <= 1);
  latch_open(&resolver_answers);
  WAIT_UNTIL(total_runs == 1);
  rig_finish(node);
}

TEST(a_refused_address_falls_back_to_the_next) {
  rig_start(1);
  uvs_redis_t* node = open_node(at_host("two.test"));

  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  WAIT_UNTIL(total_runs == 1);
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  rig_finish(node);
}

/* By then the resolver may be down, or name another server than the one that
 * the node's other connections have. */
TEST(an_idle_connection_is_opened_again_without_the_resolver) {
  rig_start(1);
  uvs_redis_options_t options = producer();
  options.host = "two.test";
  uvs_redis_t* node = open_node(options);
  long before = info_at(&store, "total_connections_received");

  run_host_for(600); /* or it would not count as idle */
  REQUIRE_EQ(ask("CLIENT KILL TYPE normal")->integer, 1);
  WAIT_UNTIL(info_at(&store, "total_connections_received") > before);
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  REQUIRE_EQ(lookups, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  rig_finish(node);
}

TEST(an_unknown_name_is_looked_up_again) {
  rig_start(1);
  uvs_redis_t* node = open_failing(
      at_host("unknown.test"), UV_ENOTCONN, gai_strerror(EAI_NONAME));

  EXPECT_EVENT("redis unknown.test:");
  WAIT_UNTIL(lookups > 3); /* more than one attempt's */
  rig_finish(node);
}
