/* Each test runs against the handler in C, and then the one in C++. */
#include <signal.h>
#include <sys/socket.h>
#include <zstd.h>

#include "support/client.h"

#define QUICK "{\"user\": 7, \"days\": 6}"
#define ENDLESS "{\"user\": 7, \"days\": 1000000000000}"
#define AN_HOUR "3600000"

static const char* const programs[] = {GATEWAYS};
enum { LANGUAGES = COUNT_OF(programs) };

static void start(int language, const char* timeout_ms) {
  const char* argv[] = {
      programs[language], "-p", "0", "-t", timeout_ms, "a", "b", NULL};

  server_launch(argv, STDIN_FILENO, "listening on http://127.0.0.1:");
}

static void expect_exit(const char* totals) {
  char line[128];

  REQUIRE(fgets(line, sizeof(line), server.child.output) != NULL);
  ck_assert_str_eq(line, totals);
  REQUIRE_OK(child_finish(server.child));
}

static void finish(const char* totals) {
  REQUIRE_OK(kill(server.child.pid, SIGTERM));
  expect_exit(totals);
}

static int post(int fd, const char* tenant, const char* body) {
  char text[256];

  snprintf(text,
           sizeof(text),
           "POST /%s HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s",
           tenant,
           strlen(body),
           body);
  send_text(fd, text);
  return fd;
}

static void expect_page(int fd) {
  reply_t reply = read_head(fd);
  char packed[256];
  char text[256];
  size_t size;

  REQUIRE_EQ(reply.status, 200);
  REQUIRE(reply.compressed && reply.length <= sizeof(packed));
  REQUIRE_EQ(recv(fd, packed, reply.length, MSG_WAITALL), reply.length);
  size = ZSTD_decompress(text, sizeof(text) - 1, packed, reply.length);
  REQUIRE(size < sizeof(text));
  text[size] = '\0';
  ck_assert_str_eq(text,
                   "{\"name\":\"user 7\",\"orders\":"
                   "[{\"day\":3,\"cents\":7},{\"day\":6,\"cents\":14}]}\n");
}

/* Once the loop has answered this, it has read what was sent before. */
static void ask_other_tenant(void) {
  int fd = post(client_connect(), "b", QUICK);

  expect_page(fd);
  close(fd);
}

TEST_EACH(each_outcome_has_its_status_and_the_connection_goes_on, LANGUAGES) {
  int fd;

  start(_i, AN_HOUR);
  fd = client_connect();
  post(fd, "a", "{\"user\": 7");
  post(fd, "a", "{\"user\": 0, \"days\": 1000000000000}");
  post(fd, "c", QUICK);
  send_get(fd, "/a", "");
  post(fd, "a", QUICK);
  expect_status(fd, 400);
  expect_status(fd, 404);
  expect_status(fd, 404);
  expect_status(fd, 501);
  expect_page(fd);
  send_text(fd, "nonsense\r\n");
  expect_status(fd, 400);
  expect_end(fd);
  finish("accepted 3, succeeded 1, abandoned 0\n");
}

TEST_EACH(a_timeout_ends_the_lookup, LANGUAGES) {
  start(_i, "10");
  expect_status(post(client_connect(), "a", ENDLESS), 504);
  finish("accepted 1, succeeded 0, abandoned 0\n");
}

TEST_EACH(a_busy_tenant_delays_only_itself_until_its_clients_leave, LANGUAGES) {
  int endless[3];

  start(_i, AN_HOUR);
  for (int i = 0; i < COUNT_OF(endless); i++)
    endless[i] = post(client_connect(), "a", ENDLESS);
  ask_other_tenant();
  for (int i = 0; i < COUNT_OF(endless); i++)
    close(endless[i]);
  expect_page(post(client_connect(), "a", QUICK));
  finish("accepted 5, succeeded 2, abandoned 3\n");
}

/* The request still has most of its steps before it when the close begins. */
TEST_EACH(sigterm_lets_an_accepted_request_finish, LANGUAGES) {
  int endless;
  int waiting;
  int idle;

  start(_i, AN_HOUR);
  idle = client_connect();
  endless = post(client_connect(), "a", ENDLESS);
  ask_other_tenant();
  waiting = post(client_connect(), "a", QUICK);
  ask_other_tenant();
  REQUIRE_OK(kill(server.child.pid, SIGTERM));
  expect_end(idle);

  close(endless);
  expect_page(waiting);
  expect_end(waiting);
  expect_exit("accepted 4, succeeded 3, abandoned 1\n");
}

TEST(a_bad_command_line_is_refused) {
  EXPECT_RUN(2, "TENANT", programs[0]);
  EXPECT_RUN(2, "-x", programs[0], "-x", "a");
  EXPECT_RUN(2, "a port", programs[0], "-p", "65536", "a");
}
