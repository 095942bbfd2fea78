/* What was acknowledged is kept: through a kill, a signal and a full disk. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "support/kv.h"

enum { VALUE_SIZE = 20000, WINDOW = 64 };

static const char* value_of(int number) {
  static char value[VALUE_SIZE];

  memset(value, number, sizeof(value));
  snprintf(value, sizeof(value), "%d", number);
  return value;
}

static void send_set(int fd, int key, int number) {
  send_command(fd, "SET %d %b", key, value_of(number), (size_t) VALUE_SIZE);
}

/* The number of a key's value, which must be whole; or -1. */
static int get_number(int fd, int key) {
  static char value[VALUE_SIZE];
  int number;

  send_command(fd, "GET %d", key);
  if (strcmp(read_line(fd), "$-1\r\n") == 0)
    return -1;
  REQUIRE_EQ(recv(fd, value, sizeof(value), MSG_WAITALL), sizeof(value));
  expect_text(fd, "\r\n");
  number = (int) strtol(value, NULL, 10);
  REQUIRE_OK(memcmp(value, value_of(number), sizeof(value)));
  return number;
}

/* Until the connection ends, one way or another. */
static int count_last_acks(int fd) {
  char reply[5];
  int count = 0;

  for (; recv(fd, reply, 5, MSG_WAITALL) == 5; count++)
    REQUIRE_OK(memcmp(reply, "+OK\r\n", 5));
  close(fd);
  return count;
}

/* Write number N goes to key N % KEYS. The rounds differ in length, to be cut
 * short in commits, checkpoints and trims. */
TEST(no_acknowledged_write_is_lost_to_sigkill) {
  enum { KEYS = 200, KILLS = 20 };
  int fd = kv_start(ISOLATED);
  int sent = 0;

  for (int round = 0; round < KILLS; round++) {
    int acked = sent;
    int goal = sent + KEYS + round * SCALED(60, 10);
    int status;

    for (; acked < goal; acked++) {
      for (; sent < acked + WINDOW; sent++)
        send_set(fd, sent % KEYS, sent);
      expect_text(fd, "+OK\r\n");
    }
    REQUIRE_OK(kill(server.child.pid, SIGKILL));
    REQUIRE_EQ(waitpid(server.child.pid, &status, 0), server.child.pid);
    REQUIRE(WIFSIGNALED(status));
    fclose(server.child.output);
    acked += count_last_acks(fd);

    fd = kv_restart(round % MODES, NULL);
    for (int number = acked - KEYS; number < acked; number++) {
      int found = get_number(fd, number % KEYS);
      REQUIRE(found == number || (found == number + KEYS && found < sent));
    }
  }
  kv_finish(fd);
}

TEST_EACH(a_signal_commits_and_answers_what_was_accepted, MODES) {
  enum { WRITES = 100 };
  int fd = kv_start(_i);
  int idle = client_connect();
  sqlite3* lock = intrude("BEGIN IMMEDIATE");

  for (int i = 0; i < WRITES; i++)
    send_set(fd, i, i);
  WAIT_UNTIL(info_field(idle, "writes") == WRITES);
  REQUIRE_OK(kill(server.child.pid, _i % 2 ? SIGINT : SIGTERM));
  expect_end(idle);
  REQUIRE_OK(kill(server.child.pid, SIGINT)); /* A second one is harmless. */
  REQUIRE_OK(sqlite3_close(lock));
  REQUIRE_EQ(count_last_acks(fd), WRITES);
  REQUIRE_OK(child_finish(server.child));
  REQUIRE_EQ(store_size(), file_size("store/kv.db"));

  fd = kv_restart(_i, NULL);
  for (int i = 0; i < WRITES; i++)
    REQUIRE_EQ(get_number(fd, i), i);
  kv_finish(fd);
}

/* The drain has to pause for a trim half way. */
TEST_EACH(a_signal_finds_more_queued_than_the_log_holds, MODES) {
  enum { CLIENTS = 8, SIZE = 4 * MB };
  char* value = site_content(SIZE);
  int fd = kv_start(_i);
  sqlite3* lock = intrude("BEGIN IMMEDIATE");
  int clients[CLIENTS];

  for (int i = 0; i < CLIENTS; i++) {
    clients[i] = client_connect();
    send_command(clients[i], "SET %d %b", i, value, (size_t) SIZE);
  }
  WAIT_UNTIL(info_field(fd, "writes") == CLIENTS);
  REQUIRE_OK(kill(server.child.pid, SIGTERM));
  expect_end(fd);
  REQUIRE_OK(sqlite3_close(lock));
  for (int i = 0; i < CLIENTS; i++)
    REQUIRE_EQ(count_last_acks(clients[i]), 1);
  server_await_exit();
  free(value);
}

TEST(a_client_that_reads_nothing_cannot_hold_up_the_exit) {
  static char message[60000];
  char* line;
  int fd = kv_start(ISOLATED);

  memset(message, 'x', sizeof(message) - 1);
  REQUIRE(asprintf(&line, "PING %s\n", message) > 0);
  send_until_blocked(fd, line);
  kv_stop(SIGINT);
  free(line);
  site_remove();
}

static void limit_files(rlim_t bytes) {
  const struct rlimit limit = {bytes, RLIM_INFINITY};

  REQUIRE_OK(prlimit(server.child.pid, RLIMIT_FSIZE, &limit, NULL));
}

TEST_EACH(a_full_disk_fails_the_write_and_nothing_else, MODES) {
  enum { LIMIT = 1 * MB, TRIES = 4 * LIMIT / VALUE_SIZE };
  int fd = kv_start(_i);
  int stored[TRIES];
  int failures = 0;

  limit_files(LIMIT);
  for (int i = 0; i < TRIES; i++) {
    const char* reply;

    send_set(fd, i, i);
    reply = read_line(fd);
    stored[i] = strcmp(reply, "+OK\r\n") == 0 ? i : -1;
    REQUIRE(stored[i] == i || strstr(reply, "-ERR cannot write: ") == reply);
    failures += stored[i] < 0;
  }
  REQUIRE(failures > 0 && failures < TRIES);
  for (int i = 0; i < TRIES; i++)
    REQUIRE_EQ(get_number(fd, i), stored[i]);

  limit_files(0); /* Now compaction fails too. */
  WAIT_UNTIL(info_field(fd, "compaction_errors") > 0);
  REQUIRE_EQ(get_number(fd, 0), 0);

  limit_files(RLIM_INFINITY);
  exchange(fd, "SET later 1\n", "+OK\r\n");
  close(fd);
  kv_stop(SIGTERM);
  fd = kv_restart(_i, NULL);
  for (int i = 0; i < TRIES; i++)
    REQUIRE_EQ(get_number(fd, i), stored[i]);
  exchange(fd, "GET later\n", "$1\r\n1\r\n");
  kv_finish(fd);
}
