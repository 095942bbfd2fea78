/* The key-value server's commands, and input that is wrong or too large. */
#include "support/kv.h"

static const struct {
  const char* request;
  const char* reply;
} dialogue[] = {
    {"*1\r\n$4\r\nPING\r\n", "+PONG\r\n"},
    {"*2\r\n$4\r\npInG\r\n$2\r\nhi\r\n", "$2\r\nhi\r\n"},
    {"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n", "$-1\r\n"},
    {"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n", "+OK\r\n"},
    {"GET k\r\n", "$1\r\nv\r\n"},
    {"GET K\n", "$-1\r\n"},
    {"\r\n\n \t\r\n*0\r\n*-1\r\nPING\r\n", "+PONG\r\n"},
    {"  set \"a b\"  'it\\'s'\r\n", "+OK\r\n"},
    {"get \"a\\x20b\"\r\n", "$4\r\nit's\r\n"},
    {"*3\r\n$3\r\nSET\r\n$0\r\n\r\n$0\r\n\r\n", "+OK\r\n"},
    {"GET \"\"\r\n", "$0\r\n\r\n"},
    {"SET \"'); DROP TABLE kv; --\" 1\r\n", "+OK\r\n"},
    {"GET \"'); DROP TABLE kv; --\"\r\n", "$1\r\n1\r\n"},
    {"SET 1 01\r\nGET 1\r\nGET 1.0\r\n", "+OK\r\n$2\r\n01\r\n$-1\r\n"},
    {"DEL k none k \"a b\"\r\n", ":2\r\n"},
    {"DEL k\r\nGET k\r\n", ":0\r\n$-1\r\n"},
    {"GET\r\n", "-ERR wrong number of arguments: get\r\n"},
    {"GET a b\r\n", "-ERR wrong number of arguments: get\r\n"},
    {"DEL\r\n", "-ERR wrong number of arguments: del\r\n"},
    {"PING a b\r\n", "-ERR wrong number of arguments: ping\r\n"},
    {"SET k v EX 1\r\nGET k\r\n",
     "-ERR wrong number of arguments: set\r\n$-1\r\n"},
    {"INCR k\r\n", "-ERR unknown command: \"INCR\"\r\n"},
    {"\"PING\\x00\"\r\n", "-ERR unknown command: \"PING\\x00\"\r\n"},
    {"*1\r\n$6\r\n\r\n+OK%\r\n", "-ERR unknown command: \"\\r\\n+OK%\"\r\n"},
    {"+PING\r\n", "-ERR unknown command: \"+PING\"\r\n"},
};

enum { IN_TURN, ALL_AT_ONCE, BYTE_BY_BYTE, PACES };

TEST_EACH(answers_however_the_input_is_cut, PACES) {
  int fd = kv_start(ISOLATED);
  int other = client_connect();
  char all[2048] = "";

  for (int i = 0; i < COUNT_OF(dialogue); i++) {
    if (_i == IN_TURN)
      exchange(fd, dialogue[i].request, dialogue[i].reply);
    else
      strncat(all, dialogue[i].request, sizeof(all) - strlen(all) - 1);
  }
  if (_i == ALL_AT_ONCE)
    send_text(fd, all);
  for (const char* byte = all; _i == BYTE_BY_BYTE && *byte != '\0'; byte++) {
    send_bytes(fd, byte, 1);
    exchange(other, "PING\n", "+PONG\r\n"); /* The loop has had a turn. */
  }
  for (int i = 0; _i != IN_TURN && i < COUNT_OF(dialogue); i++)
    expect_text(fd, dialogue[i].reply);
  close(other);
  kv_finish(fd);
}

TEST(keys_and_values_are_any_bytes) {
  int fd = kv_start(ISOLATED);
  char bytes[256];

  for (int i = 0; i < 256; i++)
    bytes[i] = (char) i;
  /* Every key begins with a NUL, and is a prefix of the next. */
  for (size_t n = 1; n <= 256; n++)
    send_command(fd, "SET %b %b", bytes, n, bytes + n - 1, 257 - n);
  for (size_t n = 1; n <= 256; n++)
    expect_text(fd, "+OK\r\n");
  for (size_t n = 1; n <= 256; n++) {
    send_command(fd, "GET %b", bytes, n);
    expect_bulk(fd, bytes + n - 1, 257 - n);
  }
  kv_finish(fd);
}

/* The server says why, ends its side, and goes on serving others. */
static void expect_refusal(int fd, const char* why) {
  const char* line = read_line(fd);

  ck_assert_msg(
      strstr(line, "-ERR Protocol error: ") == line && strstr(line, why),
      "no \"%s\" in: %s",
      why,
      line);
  expect_end(fd);
}

TEST(bad_input_ends_the_connection_after_the_replies_owed) {
  static const struct {
    const char* input;
    const char* why;
  } cases[] = {
      {"*x\r\n", "multi-bulk length"},
      {"*-2\r\n", "ulti-bulk length"},
      {"*99999999999999999999\r\n", "multi-bulk length"},
      {"*1048577\r\n", "1048576 words"},
      {"*2147483647\r\n", "1048576 words"},
      {"*1111111111111111111111111111111", "bad length"},
      {"*1\r\n*1\r\n$4\r\nPING\r\n", "bulk strings"},
      {"*1\r\n+PING\r\n", "bulk strings"},
      {"*2\r\n$3\r\nGET\r\n:1\r\n", "bulk strings"},
      {"*2\r\n$3\r\nGET\r\n$-1\r\n", "bulk strings"},
      {"*2\r\n$3\r\nGET\r\n*-1\r\n", "bulk strings"},
      {"*1\r\n\n", "type byte"},
      {"*1\r\n$x\r\n", "string length"},
      {"*1\r\n$-2\r\n", "string length"},
      {"*1\r\n$33554433\r\n", "32 MiB"},
      {"*2\r\n$3\r\nGET\r\n$33554430\r\n", "32 MiB"},
      {"*1\r\n$9223372036854775807\r\n", "32 MiB"},
      {"*1\r\n$1000\nand then no carriage return", "bad length"},
      {"GET \"k\r\nDEL k\r\n", "unbalanced quotes"},
      {"POST / HTTP/1.1\r\n\r\nDEL k\r\n", "not an inline command"},
      {"Host: localhost\r\n\r\nDEL k\r\n", "not an inline command"},
  };
  int fd = kv_start(ISOLATED);
  int bad;

  for (int i = 0; i < COUNT_OF(cases); i++) {
    char input[128];

    bad = client_connect();
    snprintf(input, sizeof(input), "SET k v\r\n%s", cases[i].input);
    exchange(bad, input, "+OK\r\n");
    expect_refusal(bad, cases[i].why);
    exchange(fd, "GET k\r\n", "$1\r\nv\r\n");
  }

  bad = client_connect();
  send_bytes(bad, "DEL k\0x\r\n", 9);
  expect_refusal(bad, "not an inline command");
  exchange(fd, "GET k\r\n", "$1\r\nv\r\n");
  kv_finish(fd);
}

TEST(a_command_may_have_32_mib) {
  const size_t most = 32 * MIB - strlen("SETk");
  char* value = site_content(most + 1);
  int fd = kv_start(ISOLATED);
  int bad = client_connect();

  send_command(fd, "SET k %b", value, most);
  expect_text(fd, "+OK\r\n");
  /* Refused at its header, though the client gets to send all of it. */
  send_command(bad, "SET k %b", value, most + 1);
  expect_refusal(bad, "32 MiB");
  send_command(fd, "GET k");
  expect_bulk(fd, value, most);
  free(value);
  kv_finish(fd);
}

TEST(an_inline_command_may_have_64_kib) {
  static char line[64 * 1024];
  int fd = kv_start(ISOLATED);
  int bad = client_connect();

  snprintf(line, sizeof(line), "%-*s", (int) sizeof(line) - 1, "PING");
  send_text(fd, line);
  exchange(fd, "\n", "+PONG\r\n");
  send_text(bad, line);
  send_text(bad, " ");
  expect_refusal(bad, "64 KiB");
  kv_finish(fd);
}

TEST(a_command_may_have_a_million_words) {
  static const char word[] = "$1\r\nk\r\n";
  static char words[1024 * (sizeof(word) - 1)];
  int fd = kv_start(ISOLATED);

  for (size_t i = 0; i < sizeof(words); i++)
    words[i] = word[i % strlen(word)];
  send_text(fd, "*1048576\r\n");
  for (int i = 0; i < 1024; i++)
    send_bytes(fd, words, sizeof(words));
  expect_text(fd, "-ERR unknown command: \"k\"\r\n");
  kv_finish(fd);
}

TEST(the_end_of_input_drops_only_an_unfinished_command) {
  int fd = kv_start(ISOLATED);
  int brief = client_connect();

  send_text(brief, "SET k v\r\nGET k\r\n*2\r\n$3\r\nDEL\r\n$1\r\nk");
  REQUIRE_OK(shutdown(brief, SHUT_WR));
  expect_text(brief, "+OK\r\n$1\r\nv\r\n");
  expect_end(brief);
  exchange(fd, "GET k\r\n", "$1\r\nv\r\n");
  kv_finish(fd);
}
