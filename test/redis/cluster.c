/* A Redis Cluster of two servers. It takes seconds to form, so one test goes
 * through all that a node does with it. */
#include <stdlib.h>
#include <string.h>

#include "support/rig.h"

enum { MIGRATED_JOBS = 300 };

/* `store` has the slots below 8192, and `second` the rest. */
static store_t second;

static int start_member(store_t* server, int first_slot) {
  int bus;

  reserve_port(&bus);
  snprintf(server->config,
           sizeof(server->config),
           "cluster-enabled yes\ncluster-port %d",
           bus);
  server_start(server);
  ask_at(server, "CLUSTER ADDSLOTSRANGE %d %d", first_slot, first_slot + 8191);
  ask_at(server, "CLUSTER SET-CONFIG-EPOCH %d", first_slot + 1);
  return bus;
}

static bool is_formed(store_t* server) {
  return strstr(ask_at(server, "CLUSTER INFO")->str, "state:ok") != NULL;
}

static void start_cluster(void) {
  int bus = start_member(&second, 8192);

  start_member(&store, 0);
  ask("CLUSTER MEET 127.0.0.1 %d %d", second.port, bus);
  WAIT_UNTIL(is_formed(&store) && is_formed(&second));
  fixture_start((uvs_options_t){.threads = 1});
}

static int slot_of(const char* key) {
  return (int) ask("CLUSTER KEYSLOT %s", key)->integer;
}

static store_t* owner_of(const char* key) {
  return slot_of(key) < 8192 ? &store : &second;
}

static void check_streams_in_different_slots_are_refused(void) {
  const uvs_redis_stream_t streams[] = {{.name = "a"}, {.name = "b"}};
  uvs_redis_options_t options = consumer(count_run);

  REQUIRE(owner_of("a") != owner_of("b"));
  options.streams = streams;
  options.stream_count = 2;
  close_node(open_failing(options, UV_EPROTO, "one hash tag"));
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 1);
}

static long redirections(void) {
  const char* line =
      strstr(ask("INFO errorstats")->str, "errorstat_MOVED:count=");

  return line != NULL ? strtol(strchr(line, '=') + 1, NULL, 10) : 0;
}

static void check_adds_find_their_slots_in_order(void) {
  static const char* const keys[] = {
      "one", "two", "{}x", "x{a}", "x{b}{a}", "{{a}}", "}{", "\xff\xfe{a"};
  enum { KEYS = COUNT_OF(keys), EACH = 200 };
  static uvs_future_t* ids[KEYS * EACH];
  uvs_redis_t* node = open_node(producer());

  for (int i = 0; i < KEYS * EACH; i++)
    ids[i] = add_large(node, keys[i % KEYS], i / KEYS, 2000);
  for (int i = 0; i < KEYS * EACH; i++)
    REQUIRE_OK(outcome_of(ids[i]));

  for (int k = 0; k < KEYS; k++) {
    const redisReply* all = ask_at(owner_of(keys[k]), "XRANGE %s - +", keys[k]);

    REQUIRE_EQ(all->elements, EACH);
    for (size_t n = 0; n < EACH; n++)
      REQUIRE_EQ(strtol(all->element[n]->element[1]->element[1]->str, NULL, 10),
                 n);
  }

  /* A new key with a known hash tag goes straight to its server. */
  long before = redirections();
  REQUIRE(before > 0 && owner_of("a") == &second);
  REQUIRE_OK(outcome_of(add_number(node, "{a}new", 0)));
  REQUIRE_EQ(redirections(), before);
  close_node(node);
}

static void set_slot(store_t* server,
                     int slot,
                     const char* how,
                     store_t* whom) {
  char id[64];

  snprintf(id, sizeof(id), "%s", ask_at(whom, "CLUSTER MYID")->str);
  ask_at(server, "CLUSTER SETSLOT %d %s %s", slot, how, id);
}

static void migrate_key(const char* key) {
  ask_at(&second, "MIGRATE 127.0.0.1 %d %s 0 %d", store.port, key, DEADLINE_MS);
}

static void check_a_node_follows_its_slot(void) {
  const uvs_redis_stream_t streams[] = {
      {.name = "{q}a", .dead_letter = "{b}dead"}, {.name = "{q}b"}};
  static uvs_future_t* ids[MIGRATED_JOBS];
  uvs_redis_options_t options = consumer(fail_job_zero);
  int slot = slot_of("q");

  /* The node is given the wrong server, and its dead letters go to that one. */
  REQUIRE(owner_of("q") == &second && owner_of("{b}dead") == &store);
  options.streams = streams;
  options.stream_count = 2;
  options.max_attempts = 1;
  options.max_in_flight = 10;
  options.claim_idle_ms = 400;
  uvs_redis_t* node = open_node(options);
  REQUIRE_OK(outcome_of(add_number(node, "{q}a", 0)));
  WAIT_UNTIL(total_runs == 1);

  for (int n = 1; n < MIGRATED_JOBS; n++) {
    ids[n] = add_number(node, streams[n % 2].name, n);
    if (n == MIGRATED_JOBS / 3) {
      WAIT_UNTIL(metric("jobs.in_flight") == 10);
      set_slot(&store, slot, "IMPORTING", &second);
      set_slot(&second, slot, "MIGRATING", &store);
      migrate_key("{q}a");
    } else if (n == MIGRATED_JOBS * 2 / 3) {
      WAIT_UNTIL(events(UVS_REDIS_DISCONNECTED) > 0);
      migrate_key("{q}b");
      set_slot(&store, slot, "NODE", &store);
      set_slot(&second, slot, "NODE", &store);
      latch_open(&gate);
    }
  }

  for (int n = 1; n < MIGRATED_JOBS; n++) {
    REQUIRE_OK(outcome_of(ids[n]));
    WAIT_UNTIL(runs[n] > 0);
  }
  WAIT_UNTIL(pending_in("{q}a") == 0 && pending_in("{q}b") == 0);
  close_node(node);
  REQUIRE_EQ(runs[0], 1);
  REQUIRE(length_of("{b}dead") > 0);
  REQUIRE_EQ(length_of("{q}b:dead"), 0);
  for (size_t i = 0; i < (size_t) length_of("{b}dead"); i++)
    ck_assert_str_eq(
        ask("XRANGE {b}dead - +")->element[i]->element[1]->element[1]->str,
        "0");
}

static void check_a_server_that_refuses_the_login_fails_only_its_adds(void) {
  uvs_redis_t* node = open_node(producer());

  ask_at(&second, "CONFIG SET requirepass " SECRET);
  uvs_future_t* refused = add_number(node, "{a}new", 0);
  REQUIRE_OK(outcome_of(add_number(node, "{b}new", 1)));
  expect_failure(refused, UV_EACCES, "NOAUTH");
  ask_at(&second, "CONFIG SET requirepass %s", "");
  close_node(node);
}

static void check_an_add_waits_for_a_server_that_is_down(void) {
  uvs_redis_options_t options = producer();

  options.add_timeout_ms = 100;
  uvs_redis_t* node = open_node(options);
  /* On a busy machine the second connection may take longer than one add has.
   */
  WAIT_UNTIL(outcome_of(add_number(node, "{a}new", 0)) == 0);
  server_kill(&second);
  expect_failure(add_number(node, "{a}new", 1), UV_ENOTCONN, "");
  REQUIRE_OK(outcome_of(add_number(node, "{b}new", 2)));
  close_node(node);
}

TEST(a_node_works_with_a_cluster) {
  start_cluster();
  check_streams_in_different_slots_are_refused();
  check_adds_find_their_slots_in_order();
  check_a_node_follows_its_slot();
  check_a_server_that_refuses_the_login_fails_only_its_adds();
  check_an_add_waits_for_a_server_that_is_down();
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 1);
  server_finish(&second);
  rig_finish(NULL);
}
