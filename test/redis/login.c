/* URLs, credentials and permissions. */
#include <string.h>

#include "support/rig.h"

/* As in docs/redis-servers.md. */
#define PRODUCER_RULES "~jobs* +xadd"
#define CONSUMER_RULES \
  PRODUCER_RULES " +xreadgroup +xack +xclaim +xpending +xgroup|create"
#define TIDY_RULES CONSUMER_RULES " +xdel +eval +xgroup|delconsumer"

static const struct {
  const char* before_port;
  const char* after_port;
  const char* user;
  int database;
} urls[] = {
    {"redis://:" SECRET "%2F%40%3a@127.0.0.1:", "", "default", 0},
    {"REDIS://" SECRET "%2F%40%3a@127.0.0.1:", "/", "default", 0},
    {"redis://ann%3Ab:" SECRET "/@:@localhost:", "/3", "ann:b", 3},
    {"redis://default:" SECRET "/@:@[127.0.0.1]:", "/0", "default", 0},
};

TEST_EACH(a_url_gives_the_server_the_login_and_the_database, COUNT_OF(urls)) {
  const char* user = urls[_i].user;
  uv_buf_t text;
  char url[128];

  rig_start(1);
  ask("CONFIG SET requirepass other");
  ask("ACL SETUSER %s on >" SECRET "/@: allkeys allcommands", user);
  ask("SELECT %d", urls[_i].database);
  snprintf(url,
           sizeof(url),
           "%s%d%s",
           urls[_i].before_port,
           store.port,
           urls[_i].after_port);
  uvs_redis_t* node =
      open_at(consumer(count_run), (uvs_redis_server_t){.url = url});
  memset(url, 0, sizeof(url));

  REQUIRE_EQ(ask("CLIENT KILL USER %s", user)->integer, 3);
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  WAIT_UNTIL(total_runs > 0 && length_of("jobs") > 0);
  REQUIRE_OK(uvs_metrics_prometheus(fx.sched, &text));
  REQUIRE(strstr(text.base, SECRET) == NULL);
  uvs_free(text.base);
  rig_finish(node);
}

TEST(the_hosts_of_a_url_are_tried_in_turn) {
  char url[128];
  int closed;

  rig_start(1);
  reserve_port(&closed);
  snprintf(url,
           sizeof(url),
           "redis://127.0.0.1:%d,127.0.0.1:%d",
           closed,
           store.port);
  uvs_redis_t* node = open_at(producer(), (uvs_redis_server_t){.url = url});
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  rig_finish(node);
}

enum { NO_TOKEN = 0, UNTERMINATED = -1 };

static int give_token(uvs_redis_credentials_t* credentials, void* data) {
  int token = *(atomic_int*) data;

  if (token == NO_TOKEN)
    return UV_EAGAIN;

  snprintf(credentials->username, sizeof(credentials->username), "worker");
  snprintf(
      credentials->password, sizeof(credentials->password), SECRET "%d", token);
  if (token == UNTERMINATED)
    memset(credentials->password, 'x', sizeof(credentials->password));
  return 0;
}

TEST(each_connection_asks_for_the_current_credentials) {
  static atomic_int token;
  uvs_redis_server_t server = {.credentials = give_token};

  rig_start(1);
  ask("ACL SETUSER worker on >" SECRET "1 " CONSUMER_RULES);
  uvs_redis_options_t options = consumer(count_run);
  options.data = &token;
  token = UNTERMINATED;
  close_node(open_failing_at(options, server, UV_EACCES, "no NUL"));
  token = NO_TOKEN;
  uvs_redis_t* node = open_failing_at(options, server, UV_ENOTCONN, "EAGAIN");

  for (int round = 1; round <= 2; round++) {
    token = round;
    ask("ACL SETUSER worker resetpass >" SECRET "%d", round);
    ask("CLIENT KILL USER worker");
    ask("XADD jobs * n %d", round);
    WAIT_UNTIL(runs[round] > 0);
  }
  rig_finish(node);
}

static uvs_redis_options_t as_worker(uvs_redis_options_t options) {
  options.username = "worker";
  options.password = SECRET;
  return options;
}

TEST_EACH(the_documented_permissions_are_enough, 2) {
  rig_start(1);
  ask("ACL SETUSER worker on >" SECRET " " PRODUCER_RULES);
  uvs_redis_t* node = open_node(as_worker(producer()));
  for (int n = 0; n < 2; n++)
    REQUIRE_OK(outcome_of(add_number(node, "jobs", n)));
  close_node(node);

  ask(_i == 0 ? "ACL SETUSER worker " CONSUMER_RULES
              : "ACL SETUSER worker " TIDY_RULES);
  uvs_redis_options_t options = as_worker(consumer(fail_job_zero));
  options.flags = _i == 1 ? UVS_REDIS_DELETE : 0;
  options.max_attempts = 2;
  latch_open(&gate);
  options.retry_delay_ms = 1;
  node = open_node(options);
  WAIT_UNTIL(length_of("jobs:dead") == 1 && pending_in("jobs") == 0);
  REQUIRE_EQ(ask("ACL LOG")->elements, 0);
  close_node(node);

  /* With the script, only the consumer for retries is left. */
  REQUIRE_EQ(ask("XINFO CONSUMERS jobs g")->elements, _i == 1 ? 1 : 3);
  rig_finish(NULL);
}

TEST_EACH(a_node_that_cannot_read_is_never_ready, 2) {
  rig_start(1);
  ask("ACL SETUSER worker on >" SECRET " " CONSUMER_RULES " %s",
      _i == 0 ? "-xreadgroup" : "-xpending");
  rig_finish(open_failing(as_worker(consumer(count_run)), UV_EACCES, "NOPERM"));
}
