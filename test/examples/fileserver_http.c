/* Connections, methods and requests that are refused. */
#include <stdlib.h>

#include "support/client.h"

TEST_EACH(a_connection_is_kept_alive, SETUPS) {
  int fd;

  server_start(_i);
  fd = client_connect();
  for (int i = 0; i < 3; i++) {
    send_get(fd, "/small", i == 1 ? ZSTD : "");
    expect_file(fd, SMALL_SIZE);
    send_get(fd, "/missing", "");
    expect_status(fd, 404);
  }
  send_get(fd, "/small", "Connection: close\r\n");
  send_get(fd, "/small", "");
  expect_file(fd, SMALL_SIZE);
  expect_end(fd);

  fd = client_connect();
  send_text(fd, "GET /small HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  expect_file(fd, SMALL_SIZE);
  send_text(fd, "GET /small HTTP/1.0\r\n\r\n");
  expect_file(fd, SMALL_SIZE);
  expect_end(fd);
  server_finish();
}

/* They take more room than the server's input has. */
TEST_EACH(pipelined_requests_are_answered_in_order, SETUPS) {
  enum { ROUNDS = 200 };
  int fd;

  server_start(_i);
  site_write("root/other", 7);
  fd = client_connect();
  send_get(fd, "/large", ZSTD);
  for (int i = 0; i < ROUNDS; i++) {
    send_get(fd, "/small", ZSTD);
    send_get(fd, "/missing", "");
    send_get(fd, "/other", "");
  }
  expect_file(fd, LARGE_SIZE);
  for (int i = 0; i < ROUNDS; i++) {
    REQUIRE(expect_file(fd, SMALL_SIZE).compressed);
    expect_status(fd, 404);
    REQUIRE(!expect_file(fd, 7).compressed);
  }
  close(fd);
  server_finish();
}

TEST_EACH(a_request_may_arrive_a_byte_at_a_time, SETUPS) {
  int fd, other;

  server_start(_i);
  fd = client_connect();
  other = client_connect();
  for (const char* at = "GET /sm%61ll?x HTTP/1.1\r\nHost: a\r\nEmpty:\r\n" ZSTD
                        "\r\n";
       *at != '\0';
       at++) {
    send_bytes(fd, at, 1);
    send_get(other, "/missing", ""); /* The server's loop turns meanwhile. */
    expect_status(other, 404);
  }
  REQUIRE(expect_file(fd, SMALL_SIZE).compressed);
  close(fd);
  close(other);
  server_finish();
}

TEST_EACH(head_gets_the_headers_of_get, SETUPS) {
  reply_t head;
  int fd;

  server_start(_i);
  fd = client_connect();
  send_text(fd, "HEAD /large HTTP/1.1\r\nHost: a\r\n\r\n");
  head = read_head(fd);
  REQUIRE_EQ(head.status, 200);
  REQUIRE_EQ(head.length, LARGE_SIZE);
  send_text(fd, "HEAD /missing HTTP/1.1\r\nHost: a\r\n\r\n");
  expect_status(fd, 404);
  send_text(fd, "HEAD /large HTTP/1.1\r\nHost: a\r\n" ZSTD "\r\n");
  head = read_head(fd);
  REQUIRE(head.compressed);
  send_get(fd, "/large", ZSTD);
  REQUIRE_EQ(expect_file(fd, LARGE_SIZE).length, head.length);
  close(fd);
  server_finish();
}

TEST_EACH(other_methods_get_405_and_bodies_are_skipped, SETUPS) {
  static const char* const requests[] = {
      "DELETE /small HTTP/1.1\r\nHost: a\r\n\r\n",
      "OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n",
      "POST /small HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\n\r\nGET /",
      ("PUT /small HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
       "5\r\nGET /\r\n0\r\n\r\n"),
  };
  int fd;

  server_start(_i);
  fd = client_connect();
  for (int i = 0; i < COUNT_OF(requests); i++) {
    reply_t reply;

    send_text(fd, requests[i]);
    reply = expect_status(fd, 405);
    REQUIRE(has_header(&reply, "Allow: GET, HEAD"));
  }
  send_get(fd, "/small", "Content-Length: 3\r\n");
  send_text(fd, "abc");
  expect_file(fd, SMALL_SIZE);
  send_get(fd, "/small", "Connection: Upgrade\r\nUpgrade: h2c\r\n");
  expect_file(fd, SMALL_SIZE);
  send_get(fd, "/small", "");
  expect_file(fd, SMALL_SIZE);
  close(fd);
  server_finish();
}

TEST_EACH(a_malformed_request_gets_400, SETUPS) {
  static const char* const requests[] = {
      "nonsense\r\n\r\n",
      "\x16\x03\x01\x02",
      "GET  HTTP/1.1\r\nHost: a\r\n\r\n",
      "GET /small\r\n\r\n",
      "GET /small HTTP/2.0\r\nHost: a\r\n\r\n",
      "GET /small HTTP/1.7\r\nHost: a\r\n\r\n",
      "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
      "GET /small HTTP/1.1\r\nHost: a\r\nNo colon\r\n\r\n",
      "GET /small HTTP/1.1\r\nHost: a\r\nContent-Length: -1\r\n\r\n",
      ("GET /small HTTP/1.1\r\nHost: a\r\n"
       "Content-Length: 1\r\nContent-Length: 2\r\n\r\n"),
      ("GET /small HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n"
       "Transfer-Encoding: chunked\r\n\r\n"),
      ("GET /small HTTP/1.1\r\nHost: a\r\n"
       "Transfer-Encoding: chunked\r\n\r\nxyz\r\n"),
  };
  static const char with_nul[] = "GET /small\0x HTTP/1.1\r\nHost: a\r\n\r\n";
  int fd;

  server_start(_i);
  for (int i = 0; i < COUNT_OF(requests); i++) {
    fd = client_connect();
    send_text(fd, requests[i]);
    ck_assert_msg(read_head(fd).status == 400, "%s", requests[i]);
    expect_end(fd);
  }
  fd = client_connect();
  send_bytes(fd, with_nul, sizeof(with_nul) - 1);
  expect_status(fd, 400);
  expect_end(fd);
  server_finish();
}

/* The client sends it all before it reads, and must not be reset. */
static void expect_oversize(const char* start, int status) {
  enum { SIZE = 1024 * 1024 };
  char* filler = malloc(SIZE);
  int fd = client_connect();

  REQUIRE(filler != NULL);
  memset(filler, 'a', SIZE);
  send_text(fd, start);
  send_bytes(fd, filler, SIZE);
  expect_status(fd, status);
  expect_end(fd);
  free(filler);
}

TEST_EACH(an_oversized_request_is_refused, SETUPS) {
  int fd;

  server_start(_i);
  expect_oversize("GET", 501);
  expect_oversize("GET /", 414);
  expect_oversize("GET /small HTTP/1.1\r\nHost: a\r\nCookie: ", 431);
  expect_oversize("GET /small HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: "
                  "chunked\r\n\r\nfffff\r\n",
                  413);
  fd = client_connect();
  send_get(fd, "/small", "Content-Length: 1000000\r\n");
  expect_status(fd, 413);
  expect_end(fd);
  server_finish();
}

TEST_EACH(the_limit_is_16_kib, SETUPS) {
  static const char start[] = "GET /small HTTP/1.1\r\nHost: a\r\nCookie: ";
  static char filler[16 * 1024];
  const size_t room = sizeof(filler) - strlen(start) - strlen("\r\n\r\n");
  int fd;

  server_start(_i);
  memset(filler, 'a', sizeof(filler));
  fd = client_connect();
  for (size_t size = room; size <= room + 1; size++) {
    send_text(fd, start);
    send_bytes(fd, filler, size);
    send_text(fd, "\r\n\r\n");
  }
  expect_file(fd, SMALL_SIZE);
  expect_status(fd, 431);
  expect_end(fd);
  server_finish();
}

TEST_EACH(a_half_closed_client_gets_its_answers, SETUPS) {
  int fd;

  server_start(_i);
  fd = client_connect();
  send_get(fd, "/large", ZSTD);
  send_get(fd, "/large", "");
  send_get(fd, "/small", ZSTD);
  send_text(fd, "GET /cut-short HT");
  REQUIRE_OK(shutdown(fd, SHUT_WR));
  expect_file(fd, LARGE_SIZE);
  expect_file(fd, LARGE_SIZE);
  expect_file(fd, SMALL_SIZE);
  expect_status(fd, 400);
  expect_end(fd);

  fd = client_connect();
  REQUIRE_OK(shutdown(fd, SHUT_WR));
  expect_end(fd);
  server_finish();
}

TEST_EACH(clients_may_leave_at_any_point, SETUPS) {
  const struct linger reset = {.l_onoff = 1};

  server_start(_i);
  for (int i = 0; i < 48; i++) {
    int fd = client_connect();

    if (i % 3 > 0) {
      send_get(fd, "/large", i & 4 ? ZSTD : "");
      send_get(fd, "/large", ZSTD);
    }
    if (i % 3 > 1)
      REQUIRE_EQ(read_head(fd).status, 200);
    if (i & 1)
      REQUIRE_OK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
    close(fd);
  }
  server_finish();
}

static int is_served_privately(int fd, const char* headers) {
  reply_t reply;

  send_get(fd, "/small", headers);
  reply = expect_file(fd, SMALL_SIZE);
  return has_header(&reply, "X-Loop: private");
}

TEST_EACH(connections_move_as_the_mode_says, SETUPS) {
  int fd;

  server_start(_i);
  fd = client_connect();
  REQUIRE_EQ(is_served_privately(fd, ""), _i == MOVED);
  REQUIRE_EQ(is_served_privately(fd, ZSTD), _i == MOVED || _i == MOVED_HEAVY);
  REQUIRE_EQ(is_served_privately(fd, ""), _i == MOVED || _i == MOVED_HEAVY);
  close(fd);
  server_finish();
}
