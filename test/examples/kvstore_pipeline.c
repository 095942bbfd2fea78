/* The order of pipelined commands, and back-pressure. */
#include "support/kv.h"

/* Each GET must see the SET before it, and not the one after it. */
TEST(pipelined_commands_act_in_order) {
  enum { CLIENTS = 4, ROUNDS = 100 };
  int fds[CLIENTS] = {kv_start(ISOLATED)};

  for (int c = 1; c < CLIENTS; c++)
    fds[c] = client_connect();
  for (int i = 0; i < ROUNDS; i++) {
    for (int c = 0; c < CLIENTS; c++) {
      send_command(fds[c], "SET %d old", c);
      send_command(fds[c], "SET %d %03d", c, i);
      for (int get = 0; get < 20; get++)
        send_command(fds[c], "GET %d", c);
      send_command(fds[c], "PING");
      send_command(fds[c], "DEL %d", c);
      send_command(fds[c], "GET %d", c);
    }
  }
  for (int c = CLIENTS - 1; c >= 0; c--) {
    for (int i = 0; i < ROUNDS; i++) {
      char value[16];

      snprintf(value, sizeof(value), "%03d", i);
      expect_text(fds[c], "+OK\r\n+OK\r\n");
      for (int get = 0; get < 20; get++)
        expect_bulk(fds[c], value, 3);
      expect_text(fds[c], "+PONG\r\n:1\r\n$-1\r\n");
    }
  }
  kv_finish(fds[0]);
}

TEST(a_write_waits_for_the_reads_before_it) {
  enum { SIZE = 4 * MB, READS = 8 };
  char* value = site_content(SIZE);
  int fd = kv_start(ISOLATED);

  send_command(fd, "SET k %b", value, (size_t) SIZE);
  exchange(fd, "SET small old\n", "+OK\r\n+OK\r\n");
  /* In one piece, so that the last read is still queued when the SET is due. */
  send_text(fd,
            "GET k\nGET k\nGET k\nGET k\nGET k\nGET k\nGET k\nGET k\n"
            "GET small\nSET small new\n");
  for (int i = 0; i < READS; i++)
    expect_bulk(fd, value, SIZE);
  expect_text(fd, "$3\r\nold\r\n+OK\r\n");
  free(value);
  kv_finish(fd);
}

static const char* padded(const char* command) {
  static char line[1001];

  snprintf(line, sizeof(line), "%-999s\n", command);
  return line;
}

TEST(a_full_queue_stops_the_reading_until_there_is_room) {
  int fd = kv_start(ISOLATED);
  int flood = client_connect();
  sqlite3* lock = intrude("BEGIN IMMEDIATE");
  size_t sent = 0;
  char byte;

  REPEAT_UNTIL(
      info_field(fd, "queue_full") > 0 && info_field(fd, "queue_depth") == 1024,
      sent += send_until_blocked(flood, padded("SET k v")));
  exchange(fd, "PING\nGET k\n", "+PONG\r\n$-1\r\n");
  REQUIRE_EQ(recv(flood, &byte, 1, MSG_DONTWAIT), -1); /* Nothing is on disk. */

  REQUIRE_OK(sqlite3_close(lock));
  REQUIRE_OK(shutdown(flood, SHUT_WR));
  for (size_t i = 0; i < sent / 1000; i++)
    expect_text(flood, "+OK\r\n");
  expect_end(flood);
  REQUIRE_EQ(info_field(fd, "writes"), sent / 1000);
  kv_finish(fd);
}

TEST(waiting_writes_share_a_commit) {
  int fd = kv_start(ISOLATED);
  int client = client_connect();
  sqlite3* lock = intrude("BEGIN IMMEDIATE");

  for (int i = 0; i < 500; i++)
    send_command(client, "SET %d v", i);
  WAIT_UNTIL(info_field(fd, "writes") == 500);
  REQUIRE_OK(sqlite3_close(lock));
  for (int i = 0; i < 500; i++)
    expect_text(client, "+OK\r\n");
  REQUIRE(info_field(fd, "groups") <= 2);
  kv_finish(fd);
}

TEST(a_client_that_reads_no_replies_is_not_read_from) {
  enum { SIZE = 2000 };
  char* value = site_content(SIZE);
  int fd = kv_start(ISOLATED);
  int deaf = client_connect();
  size_t sent;

  send_command(fd, "SET k %b", value, (size_t) SIZE);
  expect_text(fd, "+OK\r\n");
  sent = send_until_blocked(deaf, padded("GET k"));
  exchange(fd, "PING\n", "+PONG\r\n");
  for (size_t i = 0; i < sent / 1000; i++)
    expect_bulk(deaf, value, SIZE);
  free(value);
  kv_finish(fd);
}

/* The sanitizers would see a command or a wait outlive its connection. */
TEST(a_client_may_leave_at_any_point) {
  const struct linger reset = {.l_onoff = 1};
  int fd = kv_start(ISOLATED);
  int flood = client_connect();
  sqlite3* lock = intrude("BEGIN IMMEDIATE");

  send_until_blocked(flood, padded("SET k v"));
  for (int i = 0; i < 50; i++) {
    int client = client_connect();

    send_text(
        client,
        i % 2 ? "PING\nSET k v\nGET k\n" : "GET k\nGET k\n*2\r\n$1\r\nk\r\n");
    REQUIRE_OK(
        setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
    close(client);
  }
  close(flood);
  REQUIRE_OK(sqlite3_close(lock));
  exchange(fd, "SET mine 1\nGET mine\n", "+OK\r\n$1\r\n1\r\n");
  kv_finish(fd);
}
