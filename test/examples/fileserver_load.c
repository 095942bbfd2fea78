/* Overload, cancellation and stopping, with work in flight. */
#include <signal.h>
#include <sys/wait.h>

#include "support/client.h"
#include "support/gate.h"

enum { QUEUE = 256, MOST_THREADS = 4, CROWD = 400 };

static int fds[CROWD];

/* All are accepted, and in --mode moved have moved, before the work begins. */
static void ask_for_compression(int clients) {
  for (int i = 0; i < clients; i++) {
    fds[i] = client_connect();
    send_get(fds[i], "/missing", ZSTD);
    expect_status(fds[i], 404);
  }
  for (int i = 0; i < clients; i++)
    send_get(fds[i], "/small", ZSTD);
}

static void close_clients(int clients) {
  for (int i = 0; i < clients; i++)
    close(fds[i]);
}

static int count_offered(void) {
  return gate_count(JOB_ACCEPTED) + gate_count(JOB_REFUSED);
}

TEST_EACH(a_full_queue_answers_503, 3) {
  const int setup = ISOLATED + _i;
  int refused = 0;

  gated_server_start(setup);
  ask_for_compression(CROWD);
  if (setup == ISOLATED) {
    WAIT_UNTIL(count_offered() == CROWD);
    REQUIRE(gate_count(JOB_ACCEPTED) >= QUEUE);
    REQUIRE(gate_count(JOB_ACCEPTED) <= QUEUE + MOST_THREADS);
  }
  TRICKLE_UNTIL(gate_count(JOB_REFUSED) > 0);
  gate_open();

  for (int i = 0; i < CROWD; i++) {
    reply_t reply = read_head(fds[i]);

    if (reply.status == 503) {
      refused++;
      REQUIRE(has_header(&reply, "Retry-After: 1"));
      send_get(fds[i], "/small", ""); /* The connection is still good. */
      expect_file(fds[i], SMALL_SIZE);
    } else {
      REQUIRE(reply.compressed);
      expect_body(fds[i], &reply, SMALL_SIZE);
    }
  }
  close_clients(CROWD);
  gated_server_finish();
  REQUIRE_EQ(refused, gate_count(JOB_REFUSED));
}

TEST_EACH(small_requests_pass_stuck_compressions, 2) {
  enum { CLIENTS = 16 };
  int fd;

  gated_server_start(_i == 0 ? ISOLATED : MOVED_HEAVY);
  ask_for_compression(CLIENTS);
  WAIT_UNTIL(gate_count(JOB_BEGAN) > 0);
  if (_i == 0)
    WAIT_UNTIL(gate_count(JOB_ACCEPTED) == CLIENTS);
  fd = client_connect();
  send_get(fd, "/small", "");
  expect_file(fd, SMALL_SIZE);
  close(fd);
  gate_open();
  close_clients(CLIENTS);
  gated_server_finish();
}

TEST_EACH(a_client_that_leaves_cancels_its_waiting_job, SETUPS - 1) {
  enum { CLIENTS = 128, WAITING = 32 };

  gated_server_start(THREADPOOL + _i);
  ask_for_compression(CLIENTS);
  TRICKLE_UNTIL(gate_count(JOB_ACCEPTED) - gate_count(JOB_BEGAN) >= WAITING);
  close_clients(CLIENTS);
  TRICKLE_UNTIL(gate_count(JOB_ASKED_TO_CANCEL) >= WAITING / 2);
  gate_open();
  gated_server_finish();
  REQUIRE(gate_count(JOB_BEGAN) < gate_count(JOB_ACCEPTED));
}

TEST_EACH(a_client_that_leaves_ends_its_running_task, 3) {
  enum { CLOSE, RESET, HALF_CLOSE };
  const struct linger linger = {.l_onoff = _i == RESET};
  int fd;

  gated_server_start(ISOLATED);
  fd = client_connect();
  send_get(fd, "/large", ZSTD);
  WAIT_UNTIL(gate_count(JOB_BEGAN) == 1);
  REQUIRE_OK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
  REQUIRE_OK(_i == HALF_CLOSE ? shutdown(fd, SHUT_WR) : close(fd));
  WAIT_UNTIL(gate_count(JOB_ASKED_TO_CANCEL) == 1);
  gate_open();
  if (_i == HALF_CLOSE) {
    REQUIRE(!expect_file(fd, LARGE_SIZE).compressed);
    expect_end(fd);
  }
  gated_server_finish();
  REQUIRE_EQ(gate_count(JOB_COMPRESSED_A_SLICE), 0);
}

/* One that is idle, half sent, not reading, refused, or busy for long. */
static int open_client_of_kind(int kind) {
  int fd = client_connect();

  if (kind == 1)
    send_text(fd, "GET /sm");
  if (kind == 2)
    send_get(fd, "/huge", "");
  if (kind == 3)
    send_text(fd, "nonsense\r\n");
  for (int i = 0; kind > 3 && i < 50; i++)
    send_get(fd, "/large", ZSTD);
  return fd;
}

TEST_EACH(a_signal_under_load_gives_status_0, 2 * SETUPS) {
  enum { KINDS = 8, ESTABLISHED = 16, CLIENTS = 48 };
  int status;

  server_start(_i / 2);
  site_write("root/huge", 0);
  REQUIRE_OK(truncate("root/huge", (off_t) 1 << 30));
  for (int i = 0; i < ESTABLISHED; i++)
    fds[i] = open_client_of_kind(i % KINDS);
  expect_file(fds[KINDS - 1], LARGE_SIZE);

  /* These reach it together with the signal, and are caught while they move. */
  REQUIRE_OK(kill(server.child.pid, SIGSTOP));
  REQUIRE_EQ(waitpid(server.child.pid, &status, WUNTRACED), server.child.pid);
  for (int i = ESTABLISHED; i < CLIENTS; i++)
    fds[i] = open_client_of_kind(i % KINDS);
  REQUIRE_OK(kill(server.child.pid, _i % 2 ? SIGTERM : SIGINT));
  REQUIRE_OK(kill(server.child.pid, SIGCONT));

  server_await_exit();
  close_clients(CLIENTS);
}

TEST(a_second_signal_changes_nothing) {
  gated_server_start(ISOLATED);
  ask_for_compression(1);
  WAIT_UNTIL(gate_count(JOB_BEGAN) == 1);
  REQUIRE_OK(kill(server.child.pid, SIGINT));
  expect_end(fds[0]);
  REQUIRE_OK(kill(server.child.pid, SIGINT));
  gate_open();
  gated_server_await_exit();
}

/* Those bound for the held thread are still on their way when it stops. */
TEST(a_signal_catches_connections_in_mid_move) {
  enum { EARLY = 1, CLIENTS = EARLY + 8 * MOST_THREADS };
  int witness;

  gated_server_start(MOVED_HEAVY);
  ask_for_compression(EARLY);
  WAIT_UNTIL(gate_count(JOB_BEGAN) == EARLY);
  for (int i = EARLY; i < CLIENTS; i++) {
    fds[i] = client_connect();
    send_get(fds[i], "/missing", ZSTD);
  }
  witness = client_connect();
  send_get(witness, "/missing", "");
  expect_status(witness, 404);
  REQUIRE_OK(kill(server.child.pid, SIGTERM));
  expect_end(witness);
  gate_open();
  gated_server_await_exit();
  close_clients(CLIENTS);
}
