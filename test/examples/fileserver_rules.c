/* What RFC 9110 and RFC 9112 ask about Host, Expect and unknown methods. */
#include "support/client.h"

#define CONTINUE "Expect: 100-continue\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n"
#define LENGTH_3 "Content-Length: 3\r\n"

/* The server must answer without more input, and then close. */
static void expect_last_answer(const char* request, int status) {
  int fd = client_connect();
  reply_t reply;

  send_text(fd, request);
  reply = read_head(fd);
  ck_assert_msg(reply.status == status, "%d for %s", reply.status, request);
  REQUIRE(has_header(&reply, "Connection: close"));
  if (status == 200)
    expect_body(fd, &reply, SMALL_SIZE);
  expect_end(fd);
}

static void expect_for_host(const char* version, const char* host, int status) {
  char request[256];

  snprintf(request,
           sizeof(request),
           "GET /small HTTP/%s\r\nhOST:%s\r\nConnection: close\r\n\r\n",
           version,
           host);
  expect_last_answer(request, status);
}

TEST(a_request_needs_exactly_one_host) {
  static const char* const requests[] = {
      "GET /small HTTP/1.1\r\n\r\n",
      "GET http://a/small HTTP/1.1\r\n\r\n",
      "BREW /small HTTP/1.1\r\n\r\n",
      "GET /small HTTP/1.1\r\nHost : a\r\n\r\n",
      "GET /small HTTP/1.1\r\nHost: a\r\nHost : b\r\n\r\n",
      "GET /small HTTP/1.1\r\nHost: a\r\nhost: a\r\n\r\n",
      "GET /small HTTP/1.1\r\nHost:\r\nHost: a\r\n\r\n",
      "GET /small HTTP/1.0\r\nHost: a\r\nHost: b\r\n\r\n",
      ("GET /small HTTP/1.1\r\n" CHUNKED "\r\n0\r\nHost: a\r\n\r\n"),
  };

  server_start(MOVED);
  for (int i = 0; i < COUNT_OF(requests); i++)
    expect_last_answer(requests[i], 400);
  expect_last_answer("GET /small HTTP/1.0\r\n\r\n", 200);
  server_finish();
}

TEST(the_host_must_be_valid) {
  static const char* const valid[] = {"",
                                      " ",
                                      "a",
                                      " a.example:80 \t",
                                      "a:",
                                      "127.0.0.1:8080",
                                      "a%2Db_~",
                                      "[::1]",
                                      "[::ffff:1.2.3.4]:80"};
  static const char* const invalid[] = {
      "a b",
      "a, b",
      "a/b",
      "user@a",
      "a:b",
      "a:80:80",
      "a%2",
      "a%zz",
      "a\r\n b",
      "\xc3\xa9",
      "::1",
      "[::1",
      "[]",
      "[::g]",
      "[::1]a",
      "[::1%lo]",
      "[v9.a]",
      "[0000:0000:0000:0000:0000:0000:0000:0000:0000:0000]"};

  server_start(MOVED);
  for (int i = 0; i < COUNT_OF(valid); i++)
    expect_for_host("1.1", valid[i], 200);
  for (int i = 0; i < COUNT_OF(invalid); i++) {
    expect_for_host("1.1", invalid[i], 400);
    expect_for_host("1.0", invalid[i], 400);
  }
  expect_last_answer("GET http://[::1]:80/small HTTP/1.0\r\n\r\n", 200);
  expect_last_answer("GET http:///small HTTP/1.0\r\n\r\n", 400);
  expect_last_answer("GET http://:80/small HTTP/1.0\r\n\r\n", 400);
  expect_last_answer("GET http://user@a/small HTTP/1.0\r\n\r\n", 400);
  server_finish();
}

TEST(a_trailer_is_no_header) {
  int fd;

  server_start(MOVED);
  fd = client_connect();
  send_get(fd, "/small", CHUNKED);
  send_text(fd, "0\r\nHost: b c\r\nExpect: more\r\n" ZSTD "\r\n");
  REQUIRE(!expect_file(fd, SMALL_SIZE).compressed);
  close(fd);
  server_finish();
}

TEST_EACH(a_client_that_holds_its_body_back_is_answered_at_once, SETUPS) {
  static const struct {
    const char* start;
    const char* headers;
    int status;
  } cases[] = {
      {"GET /small", CONTINUE LENGTH_3, 200},
      {"GET /small", "expect: ,100-Continue \r\n" CHUNKED, 200},
      {"GET /missing", CONTINUE LENGTH_3, 404},
      {"PUT /small", CONTINUE LENGTH_3, 405},
      {"GET /small", CONTINUE "Content-Length: 1000000\r\n", 413},
      {"GET /small", "Expect: more\r\n" LENGTH_3, 417},
      {"BREW /small", CONTINUE CHUNKED, 501},
  };
  char request[256];

  server_start(_i);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    snprintf(request,
             sizeof(request),
             "%s HTTP/1.1\r\nHost: a\r\n%s\r\n",
             cases[i].start,
             cases[i].headers);
    expect_last_answer(request, cases[i].status);
  }
  server_finish();
}

TEST(other_expectations_leave_the_connection_open) {
  static const char* const unknown[] = {"Expect: more\r\n",
                                        "Expect: 100-continue, more\r\n",
                                        "Expect: 100-continue=1\r\n",
                                        ("Expect: more\r\n" CONTINUE)};
  int fd;

  server_start(MOVED);
  fd = client_connect();
  for (int i = 0; i < COUNT_OF(unknown); i++) {
    send_get(fd, "/small", unknown[i]);
    expect_status(fd, 417);
  }
  send_get(fd, "/small", CONTINUE "Content-Length: 0\r\n");
  send_text(
      fd,
      "GET /small HTTP/1.0\r\nConnection: keep-alive\r\n" CONTINUE LENGTH_3
      "\r\nabc");
  send_get(fd, "/small", "Expect:\r\n");
  for (int i = 0; i < 3; i++)
    expect_file(fd, SMALL_SIZE);
  close(fd);
  server_finish();
}

TEST_EACH(an_unknown_method_gets_501_and_its_body_is_skipped, SETUPS) {
  static const char* const methods[] = {
      "BREW", "get", "GE", "GETS", "HEADS", "PROPFIND", "DESCRIBE", "\r\nX-1!"};
  int fd, other;

  server_start(_i);
  fd = client_connect();
  other = client_connect();
  for (int i = 0; i < COUNT_OF(methods); i++) {
    for (const char* at = methods[i]; *at != '\0'; at++) {
      send_bytes(fd, at, 1);
      send_get(other, "/missing", ""); /* The server's loop turns meanwhile. */
      expect_status(other, 404);
    }
    send_text(fd, " /small HTTP/1.1\r\nHost: a\r\n" LENGTH_3 "\r\nGET");
    expect_status(fd, 501);
  }
  send_get(fd, "/small", "");
  expect_file(fd, SMALL_SIZE);
  send_text(fd, "BRE");
  REQUIRE_OK(shutdown(fd, SHUT_WR));
  expect_status(fd, 400);
  expect_end(fd);
  close(other);

  expect_last_answer("BR(EW /small HTTP/1.1\r\nHost: a\r\n\r\n", 400);
  expect_last_answer("BREW me some tea\r\n\r\n", 400);
  server_finish();
}
