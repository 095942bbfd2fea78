/* The key-value server's command line, and the programs that talk to it. */
#include "support/kv.h"

#define REDIS(tool) "/usr/bin/env", tool, "-h", "127.0.0.1", "-p", port()

static const char* port(void) {
  static char text[16];

  snprintf(text, sizeof(text), "%d", server.port);
  return text;
}

TEST(refuses_a_bad_command_line) {
  static const char* const cases[][2] = {
      {"--port=65536", "not a port"},
      {"--port=six", "not a port"},
      {"--compaction=never", "unknown mode: never"},
      {"--compaction", "requires an argument"},
      {"--checkpoint-kb=0", "not a size"},
      {"--pool-jobs=-1", "not a job count"},
      {"--verbose", "usage:"},
      {"extra", "unexpected argument: extra"},
  };

  site_create_empty();
  for (int i = 0; i < COUNT_OF(cases); i++)
    EXPECT_RUN(2, cases[i][1], KVSTORE, "--dir=store", "--port=0", cases[i][0]);
  EXPECT_RUN(2, "missing option: --dir", KVSTORE, "--port=0");
  EXPECT_RUN(2, "missing option: --port", KVSTORE, "--dir=store");
  EXPECT_RUN(0, "usage:", KVSTORE, "--help");
  EXPECT_RUN(1, "takes no arguments", EXAMPLES_RUN, "kvstore", "extra");
  REQUIRE_EQ(access("store", F_OK), -1);
  site_remove();
}

TEST(says_why_it_cannot_start) {
  int fd = kv_start(ISOLATED);

  EXPECT_RUN(
      1, "address already in use", KVSTORE, "--dir=other", "--port", port());
  EXPECT_RUN(1, "another server has it", KVSTORE, "--dir=store", "--port=0");
  EXPECT_RUN(1, "No such file", KVSTORE, "--dir=no/such", "--port=0");
  site_write("kv.db", 5000);
  EXPECT_RUN(1, "Not a directory", KVSTORE, "--dir=kv.db", "--port=0");
  EXPECT_RUN(1, "not a database", KVSTORE, "--dir=.", "--port=0");
  REQUIRE_EQ(file_size("kv.db"), 5000);
  kv_finish(fd);
}

TEST(redis_cli_works) {
  int fd = kv_start(PACED);

  EXPECT_RUN(0, "PONG\n", REDIS("redis-cli"), "ping");
  EXPECT_RUN(0, "OK\n", REDIS("redis-cli"), "set", "a key", "a value");
  EXPECT_RUN(0, "a value\n", REDIS("redis-cli"), "get", "a key");
  EXPECT_RUN(
      0, "(integer) 1\n", REDIS("redis-cli"), "--no-raw", "del", "a key");
  EXPECT_RUN(0, "(nil)\n", REDIS("redis-cli"), "--no-raw", "get", "a key");
  EXPECT_RUN(0, "compaction:paced\r\n", REDIS("redis-cli"), "info");
  EXPECT_RUN(0, "ERR unknown command", REDIS("redis-cli"), "flushall");
  kv_finish(fd);
}

/* It exits with an error at the first error reply. GET is its last test. */
TEST_EACH(redis_benchmark_works, 2) {
  int fd = kv_start(ISOLATED);

  EXPECT_RUN(0,
             "\n\"GET\",",
             REDIS("redis-benchmark"),
             "-t",
             "ping,set,get",
             "-n",
             "4000",
             "-P",
             _i ? "16" : "1",
             "--csv");
  REQUIRE(info_field(fd, "writes") >= 4000);
  send_command(fd, "GET key:__rand_int__");
  expect_text(fd, "$3\r\n");
  kv_finish(fd);
}

TEST(steady_load_sets_every_key) {
  int fd = kv_start(ISOLATED);

  EXPECT_RUN(0, ".", STEADY_LOAD, port(), "300", "300", "1");
  REQUIRE_EQ(info_field(fd, "writes"), 300);
  for (int key = 0; key < 300; key++) {
    send_command(fd, "DEL key:%d", key);
    expect_text(fd, ":1\r\n");
  }
  EXPECT_RUN(2, "not a rate", STEADY_LOAD, port(), "1", "0", "1");
  kv_finish(fd);
}
