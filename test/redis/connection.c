/* Reaching the server, being refused by it, and losing it. */
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/rig.h"

TEST(a_unix_socket_a_user_and_a_database) {
  uvs_redis_options_t options;

  rig_start(1);
  ask("ACL SETUSER worker on %s ~jobs* +@stream +select", ">a secret");
  ask("CONFIG SET requirepass other");
  ask("SELECT 3");
  options = consumer(count_run);
  options.host = NULL;
  options.port = 0;
  options.path = store.socket;
  options.username = "worker";
  options.password = "a secret";
  options.database = 3;
  uvs_redis_t* node = open_node(options);

  REQUIRE_OK(outcome_of(add_number(node, "jobs", 0)));
  WAIT_UNTIL(total_runs == 1 && pending_in("jobs") == 0);
  expect_failure(add_number(node, "private", 0), UV_EACCES, "NOPERM");
  rig_finish(node);
}

TEST(a_wrong_password_is_named_and_can_be_put_right) {
  uvs_redis_options_t options;

  rig_start(1);
  ask("CONFIG SET requirepass old");
  options = consumer(count_run);
  close_node(open_failing(options, UV_EACCES, "NOAUTH"));

  options.password = "new";
  uvs_redis_t* node = open_failing(options, UV_EACCES, "WRONGPASS");
  expect_failure(add_number(node, "jobs", 0), UV_EACCES, "WRONGPASS");
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 2); /* one for each node */
  ask("CONFIG SET requirepass new");
  fill("jobs", 1);
  WAIT_UNTIL(total_runs == 1);
  rig_finish(node);
}

TEST(a_wrong_key_or_database_is_named) {
  uvs_redis_options_t options;

  rig_start(1);
  options = consumer(count_run);
  options.database = 99;
  close_node(open_failing(options, UV_EPROTO, "DB index is out of range"));
  REQUIRE_EQ(ask("DBSIZE")->integer, 0);

  ask("LPUSH jobs x");
  rig_finish(
      open_failing(consumer(count_run), UV_EPROTOTYPE, "\"jobs\": WRONGTYPE"));
}

static const struct {
  const char* answer;
  int status;
  const char* cause;
} impostors[] = {
    {"*4\r\n$6\r\nserver\r\n$5\r\nredis\r\n$7\r\nversion\r\n$6\r\n6.2.14\r\n",
     UV_ENOTSUP,
     "too old: it has version 6.2.14"},
    {"-ERR unknown command `HELLO`, with args beginning with: `hunter2`\r\n",
     UV_ENOTSUP,
     "too old: it has version 5 or older"},
    {"-ERR the password hunter2 has expired\r\n", UV_EPROTO, "left out"},
    {"-WRONGPASS hunter2 is wrong\r\n", UV_EACCES, "WRONGPASS"},
    {"-ERR max number of clients reached\r\n", UV_ENOTCONN, "max number"},
    {":1\r\n", UV_EPROTO, "HELLO: unexpected reply"},
    {"HTTP/1.1 400 Bad Request\r\n\r\n", UV_ENOTCONN, "Protocol error"},
};
static int listener;

static void answer_once(void* answer) {
  int peer = accept(listener, NULL, NULL);
  char request[256];

  REQUIRE(read(peer, request, sizeof(request)) > 0);
  REQUIRE_EQ(write(peer, answer, strlen(answer)), strlen(answer));
  while (read(peer, request, sizeof(request)) > 0) {
  }
  close(peer);
}

TEST_EACH(an_old_or_foreign_server_is_named, COUNT_OF(impostors)) {
  uvs_redis_options_t options;
  uv_thread_t server;

  listener = store_reserve();
  REQUIRE_OK(listen(listener, 8));
  server = thread_start(answer_once, (void*) impostors[_i].answer);
  fixture_start((uvs_options_t){.threads = 1});
  options = producer();
  options.password = "hunter2";
  rig_finish(open_failing(options, impostors[_i].status, impostors[_i].cause));
  REQUIRE(strstr(recorded(UVS_EVENT_REDIS).message, "hunter2") == NULL);
  thread_join(server);
}

/* The timeout is past the test's deadline, so the refusal must be seen. */
TEST(a_node_can_start_before_its_server) {
  uvs_redis_options_t options;

  store_reserve();
  fixture_start((uvs_options_t){.threads = 1});
  options = consumer(count_run);
  options.timeout_ms = 2 * DEADLINE_MS;
  uvs_redis_t* node = open_failing(options, UV_ENOTCONN, "Connection refused");
  uvs_future_t* id = add_number(node, "jobs", 0);

  run_host_for(200);
  REQUIRE_EQ(events(UVS_REDIS_DISCONNECTED), 1); /* not one for each attempt */
  REQUIRE_EQ(metric("connected"), 0);
  store_start();
  REQUIRE_OK(outcome_of(id));
  WAIT_UNTIL(total_runs == 1);
  REQUIRE_EQ(events(UVS_REDIS_RECONNECTED), 1);
  REQUIRE_EQ(metric("connected"), 1);
  rig_finish(node);
}

static int stall_at_half(const uvs_redis_job_t* job, void* data) {
  if (number_of(job) >= MOST_JOBS / 2)
    latch_wait(&gate);
  return count_run(job, data);
}

TEST(a_restart_in_mid_stream_loses_nothing) {
  static uvs_future_t* ids[MOST_JOBS];
  uvs_redis_options_t options;

  rig_start(2);
  options = consumer(stall_at_half);
  /* The pool keeps no order, and could stall with an earlier job still queued.
   */
  options.executor = uvs_worker(fx.sched, 0);
  options.claim_idle_ms = 500;
  uvs_redis_t* node = open_node(options);

  /* The server dies with adds, acknowledgements and a read unanswered. */
  for (int n = 0; n < MOST_JOBS; n++) {
    if (n == MOST_JOBS * 3 / 4) {
      WAIT_UNTIL(total_runs >= MOST_JOBS / 2 && metric("jobs.in_flight") == 64);
      store_signal(SIGSTOP);
      latch_open(&gate);
    }
    ids[n] = add_number(node, "jobs", n);
  }
  WAIT_UNTIL(metric("jobs.in_flight") == 0);
  store_kill();
  store_start();

  for (int n = 0; n < MOST_JOBS; n++) {
    REQUIRE_OK(outcome_of(ids[n]));
    WAIT_UNTIL(runs[n] > 0);
  }
  WAIT_UNTIL(pending_in("jobs") == 0);
  REQUIRE(events(UVS_REDIS_DISCONNECTED) > 0);
  REQUIRE(events(UVS_REDIS_RECONNECTED) > 0);
  rig_finish(node);
}

TEST(a_silent_server_counts_as_lost) {
  uvs_redis_options_t options;

  rig_start(1);
  options = consumer(count_run);
  options.timeout_ms = 500;
  uvs_redis_t* node = open_node(options);
  store_signal(SIGSTOP);
  uvs_future_t* id = add_number(node, "jobs", 0);

  WAIT_UNTIL(events(UVS_REDIS_DISCONNECTED) > 0);
  EXPECT_EVENT("does not answer");
  store_signal(SIGCONT);
  REQUIRE_OK(outcome_of(id));
  rig_finish(node);
}

TEST(a_stream_that_is_deleted_comes_back) {
  rig_start(1);
  uvs_redis_t* node = open_node(consumer(count_run));
  ask("DEL jobs");
  fill("jobs", 3);
  WAIT_UNTIL(total_runs == 3);
  rig_finish(node);
}

static bool unblock_a_reader(void) {
  const char* list = ask("CLIENT LIST")->str;
  const char* line = strstr(list, " flags=b");

  while (line != NULL && line != list && line[-1] != '\n')
    line--;
  return line != NULL &&
         ask("CLIENT UNBLOCK %ld ERROR", strtol(line + strlen("id="), NULL, 10))
                 ->integer == 1;
}

/* A failover ends a blocked read with the same word, and needs no operator. */
TEST(a_read_that_the_server_unblocks_is_no_refusal) {
  rig_start(1);
  uvs_redis_t* node = open_node(consumer(count_run));

  WAIT_UNTIL(unblock_a_reader());
  WAIT_UNTIL(events(UVS_REDIS_RECONNECTED) == 1);
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 0);
  fill("jobs", 1);
  WAIT_UNTIL(total_runs == 1);
  rig_finish(node);
}

TEST(a_server_that_is_out_of_memory_can_be_drained) {
  uvs_redis_options_t options;

  rig_start(1);
  fill("jobs", 10);
  ask("XGROUP CREATE jobs g 0");
  ask("CONFIG SET maxmemory 1");
  options = consumer(count_run);
  options.flags = UVS_REDIS_DELETE;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(length_of("jobs") == 0);
  rig_finish(node);
}

static long connections_so_far(void) {
  return info_at(&store, "total_connections_received");
}

TEST(a_server_may_close_idle_connections) {
  uvs_redis_options_t options;
  long before;

  rig_start(1);
  fill("jobs", 2);
  options = consumer(wait_at_gate);
  options.max_in_flight = 1;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(total_runs == 1);

  before = connections_so_far();
  ask("CONFIG SET timeout 1");
  WAIT_UNTIL(connections_so_far() >= before + 2);
  ask("CONFIG SET timeout 0");
  REQUIRE_EQ(recorded(UVS_EVENT_REDIS).count, 0);
  REQUIRE_EQ(metric("connected"), 1);

  latch_open(&gate);
  REQUIRE_OK(outcome_of(add_number(node, "jobs", 2)));
  WAIT_UNTIL(total_runs == 3 && pending_in("jobs") == 0);
  rig_finish(node);
}

static int count_sockets_kept_alive(void) {
  int count = 0;

  for (int fd = 0; fd < 256; fd++) {
    socklen_t size = sizeof(int);
    int on = 0;

    count += getsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, &size) == 0 && on;
  }
  return count;
}

TEST(connections_use_keep_alive) {
  rig_start(1);
  int before = count_sockets_kept_alive();
  uvs_redis_t* node = open_node(consumer(count_run));

  REQUIRE_EQ(count_sockets_kept_alive(), before + 3);
  rig_finish(node);
}
