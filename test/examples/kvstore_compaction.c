/* The size of the key-value server's files. */
#include "support/kv.h"

enum { KEYS = 50, VALUE_SIZE = 20000, WINDOW = 200 };

static const char* value_of(int write) {
  static char value[VALUE_SIZE];
  return memset(value, write / KEYS, sizeof(value));
}

/* Changes 1 MB of values again and again. Returns the directory's peak size. */
static long churn(int fd, int megabytes) {
  int writes = megabytes * KEYS;
  int sent = 0;
  long peak = 0;

  for (int acked = 0; acked < writes; acked++) {
    long size = store_size();

    peak = size > peak ? size : peak;
    for (; sent < writes && sent < acked + WINDOW; sent++)
      send_command(
          fd, "SET %d %b", sent % KEYS, value_of(sent), (size_t) VALUE_SIZE);
    expect_text(fd, "+OK\r\n");
  }
  for (int key = 0; key < KEYS; key++) {
    send_command(fd, "GET %d", key);
    expect_bulk(fd, value_of(writes - 1), VALUE_SIZE);
  }
  return peak;
}

TEST_EACH(the_directory_stays_under_50_mb, MODES) {
  int fd = kv_start(_i);

  ck_assert_int_lt(churn(fd, SCALED(200, 70)), 50L * MB);
  REQUIRE(info_field(fd, "checkpoints") > 0);
  REQUIRE_EQ(info_field(fd, "compaction_errors"), 0);
  kv_finish(fd);
}

TEST(the_writer_waits_for_a_compaction_that_is_late) {
  int fd;

  site_create_empty();
  fd = kv_restart(THREADPOOL, "--pool-jobs=200");
  ck_assert_int_lt(churn(fd, 70), 50L * MB);
  REQUIRE(info_field(fd, "trims") > 0);
  kv_finish(fd);
}

TEST_EACH(a_quiet_store_gives_its_space_back, MODES) {
  enum { SIZE = 10 * MB }; /* more than one trim frees */
  char* value = site_content(SIZE);
  int fd = kv_start(_i);

  send_command(fd, "SET large %b", value, (size_t) SIZE);
  exchange(fd, "SET small 1\n", "+OK\r\n+OK\r\n");
  REQUIRE(store_size() > SIZE);
  exchange(fd, "DEL large\n", ":1\r\n");
  WAIT_UNTIL(store_size() < 200000 && file_size("store/kv.db-wal") == 0);
  exchange(fd, "GET small\n", "$1\r\n1\r\n");
  free(value);
  kv_finish(fd);
}

TEST(another_programs_long_read_only_delays_the_trim) {
  int fd = kv_start(ISOLATED);
  sqlite3* reader;

  exchange(fd, "SET k 1\n", "+OK\r\n");
  reader = intrude("BEGIN; SELECT * FROM kv");
  churn(fd, 1);
  WAIT_UNTIL(info_field(fd, "compaction_errors") > 0);
  exchange(fd, "SET k 2\nGET k\n", "+OK\r\n$1\r\n2\r\n");
  REQUIRE_OK(sqlite3_close(reader));
  WAIT_UNTIL(file_size("store/kv.db-wal") == 0);
  kv_finish(fd);
}
