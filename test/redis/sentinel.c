/* Finding the primary through Sentinel, with a real failover. */
#include <string.h>

#include "support/rig.h"

enum { BEFORE = 20, AFTER = 20 };

static store_t replica;
static store_t sentinel;
static char url[128];

static void start_sentinel(int primary_port, int down_after_ms) {
  int closed;

  sentinel.argument = "--sentinel";
  snprintf(sentinel.config,
           sizeof(sentinel.config),
           "appendonly no\nrequirepass " SECRET "\n"
           "sentinel monitor queue 127.0.0.1 %d 1\n"
           "sentinel down-after-milliseconds queue %d",
           primary_port,
           down_after_ms);
  server_start(&sentinel);
  ask_at(&sentinel, "AUTH " SECRET);

  /* The first Sentinel in it is down. */
  reserve_port(&closed);
  snprintf(url,
           sizeof(url),
           "redis://127.0.0.1:%d,127.0.0.1:%d/2",
           closed,
           sentinel.port);
}

static uvs_redis_server_t through_sentinel(const char* name) {
  return (uvs_redis_server_t){
      .url = url, .sentinel_primary = name, .sentinel_password = SECRET};
}

static void start_replica(void) {
  ask("CONFIG SET repl-diskless-sync no");
  snprintf(replica.config,
           sizeof(replica.config),
           "appendonly no\nreplicaof 127.0.0.1 %d",
           store.port);
  server_start(&replica);
  WAIT_UNTIL(strstr(ask_at(&replica, "INFO")->str, "master_link_status:up"));
}

static bool is_replicated(void) {
  long offset = info_at(&store, "master_repl_offset");

  return info_at(&replica, "slave_repl_offset") >= offset;
}

static bool sentinel_knows_the_replica(void) {
  const redisReply* replicas = ask_at(&sentinel, "SENTINEL REPLICAS queue");

  for (size_t i = 0;
       replicas->elements > 0 && i < replicas->element[0]->elements;
       i++) {
    if (strcmp(replicas->element[0]->element[i]->str, "ok") == 0)
      return true; /* its master-link-status */
  }
  return false;
}

/* In the second the old primary stays up and writable, as in a planned change.
 */
TEST_EACH(a_node_follows_a_failover_with_its_jobs, 2) {
  rig_start(1);
  start_replica();
  start_sentinel(store.port, _i == 0 ? 1000 : DEADLINE_MS);
  uvs_redis_options_t options = consumer(wait_in_first_attempt);
  options.max_attempts = 1;
  options.max_in_flight = 5;
  options.claim_idle_ms = 400;
  uvs_redis_t* node = open_at(options, through_sentinel("queue"));
  for (int n = 0; n < BEFORE; n++)
    REQUIRE_OK(outcome_of(add_number(node, "jobs", n)));
  WAIT_UNTIL(metric("jobs.in_flight") == 5);
  WAIT_UNTIL(is_replicated() && sentinel_knows_the_replica());

  if (_i == 0) {
    store_kill();
  } else {
    ask_at(&sentinel, "SENTINEL FAILOVER queue");
    WAIT_UNTIL(events(UVS_REDIS_RECONNECTED) > 0);
    EXPECT_TEXT(ask("ROLE")->element[0]->str, "master");
  }
  for (int n = BEFORE; n < BEFORE + AFTER; n++)
    REQUIRE_OK(outcome_of(add_number(node, "jobs", n)));
  latch_open(&gate);
  for (int n = 0; n < BEFORE + AFTER; n++)
    WAIT_UNTIL(runs[n] > 0);
  close_node(node);

  server_reconnect(&replica);
  ask_at(&replica, "SELECT 2");
  REQUIRE(ask_at(&replica, "XLEN jobs")->integer >= BEFORE + AFTER);
  REQUIRE_EQ(ask_at(&replica, "XLEN jobs:dead")->integer, 0);
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 0);
  server_finish(&sentinel);
  server_finish(&replica);
  rig_finish(NULL);
}

TEST(a_sentinel_that_cannot_help_is_named) {
  rig_start(1);
  start_replica();
  start_sentinel(replica.port, DEADLINE_MS);
  uvs_redis_server_t server = through_sentinel("queue");

  close_node(open_failing_at(producer(), server, UV_ENOTCONN, "is a replica"));
  server.sentinel_primary = "other";
  close_node(open_failing_at(
      producer(), server, UV_ENOTCONN, "no primary called \"other\""));
  server.sentinel_password = "wrong";
  close_node(open_failing_at(producer(), server, UV_EACCES, "WRONGPASS"));
  server_finish(&sentinel);
  server_finish(&replica);
  rig_finish(NULL);
}

TEST(the_documented_permission_is_enough_for_a_sentinel) {
  rig_start(1);
  start_sentinel(store.port, DEADLINE_MS);
  ask_at(&sentinel,
         "ACL SETUSER finder on >" SECRET " +sentinel|get-master-addr-by-name");
  uvs_redis_server_t server = through_sentinel("queue");
  server.sentinel_username = "finder";
  uvs_redis_t* node = open_at(producer(), server);

  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  EXPECT_TEXT(ask_at(&sentinel, "CLIENT LIST")->str, "user=finder");
  server_finish(&sentinel);
  rig_finish(node);
}

TEST(a_node_that_has_its_primary_needs_no_sentinel) {
  rig_start(1);
  start_sentinel(store.port, DEADLINE_MS);
  uvs_redis_t* node = open_at(consumer(count_run), through_sentinel("queue"));

  server_finish(&sentinel);
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  WAIT_UNTIL(total_runs == 1);
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  rig_finish(node);
}
