#include "kv.h"

#include <errno.h>
#include <hiredis.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/stat.h>

int kv_restart(int mode, const char* option) {
  static const char* const names[MODES] = {
      [INLINE] = "inline",
      [THREADPOOL] = "threadpool",
      [ISOLATED] = "isolated",
      [PACED] = "paced",
  };
  const char* const argv[] = {KVSTORE,
                              "--dir=store",
                              "--port=0",
                              "--compaction",
                              names[mode],
                              option,
                              NULL};

  server_launch(argv, STDIN_FILENO, "listening on redis://127.0.0.1:");
  return client_connect();
}

int kv_start(int mode) {
  site_create_empty();
  return kv_restart(mode, NULL);
}

void kv_stop(int signum) {
  REQUIRE_OK(kill(server.child.pid, signum));
  REQUIRE_OK(child_finish(server.child));
}

static int require_ok(void* arg, int count, char** values, char** names) {
  (void) arg;
  (void) names;
  REQUIRE_EQ(count, 1);
  ck_assert_str_eq(values[0], "ok");
  return 0;
}

void kv_finish(int fd) {
  sqlite3* db;

  close(fd);
  kv_stop(SIGTERM);
  db = intrude("SELECT 1 FROM kv LIMIT 1");
  REQUIRE_OK(
      sqlite3_exec(db, "PRAGMA integrity_check", require_ok, NULL, NULL));
  REQUIRE_OK(sqlite3_close(db));
  site_remove();
}

void send_command(int fd, const char* format, ...) {
  va_list arguments;
  char* bytes;
  int size;

  va_start(arguments, format);
  size = redisvFormatCommand(&bytes, format, arguments);
  va_end(arguments);
  REQUIRE(size > 0);
  send_bytes(fd, bytes, (size_t) size);
  redisFreeCommand(bytes);
}

void expect_bytes(int fd, const char* bytes, size_t size) {
  char* actual = calloc(size + 1, 1);

  REQUIRE(actual != NULL);
  if (size > 0)
    REQUIRE_EQ(recv(fd, actual, size, MSG_WAITALL), size);
  if (memcmp(actual, bytes, size) != 0)
    ck_abort_msg("got \"%.80s\", not \"%.*s\"",
                 actual,
                 size < 80 ? (int) size : 80,
                 bytes);
  free(actual);
}

void expect_text(int fd, const char* text) {
  expect_bytes(fd, text, strlen(text));
}

void expect_bulk(int fd, const char* bytes, size_t size) {
  char header[32];

  snprintf(header, sizeof(header), "$%zu\r\n", size);
  expect_text(fd, header);
  expect_bytes(fd, bytes, size);
  expect_text(fd, "\r\n");
}

const char* read_line(int fd) {
  static char line[512];
  size_t length = 0;

  do {
    REQUIRE(length + 1 < sizeof(line));
    REQUIRE_EQ(recv(fd, &line[length], 1, 0), 1);
  } while (line[length++] != '\n');
  line[length] = '\0';
  return line;
}

void exchange(int fd, const char* request, const char* reply) {
  send_text(fd, request);
  expect_text(fd, reply);
}

size_t send_until_blocked(int fd, const char* text) {
  struct pollfd writable = {.fd = fd, .events = POLLOUT};
  size_t length = strlen(text);
  size_t sent = 0;

  while (poll(&writable, 1, 200) > 0) {
    size_t offset = sent % length;
    ssize_t count =
        send(fd, text + offset, length - offset, MSG_DONTWAIT | MSG_NOSIGNAL);

    REQUIRE(count > 0 || errno == EAGAIN);
    sent += count > 0 ? (size_t) count : 0;
    REQUIRE(sent < (size_t) 200 * MB);
  }
  return sent;
}

long info_field(int fd, const char* name) {
  char text[1024] = "";
  char label[64];
  const char* field;
  size_t size;

  send_text(fd, "INFO\r\n");
  size = strtoul(read_line(fd) + 1, NULL, 10) + 2;
  REQUIRE(size < sizeof(text));
  REQUIRE_EQ(recv(fd, text, size, MSG_WAITALL), size);
  snprintf(label, sizeof(label), "\n%s:", name);
  field = strstr(text, label);
  REQUIRE(field != NULL);
  return strtol(field + strlen(label), NULL, 10);
}

long file_size(const char* path) {
  struct stat info;
  return stat(path, &info) == 0 ? (long) info.st_size : 0;
}

long store_size(void) {
  uv_dirent_t entry;
  uv_fs_t scan;
  long size = 0;

  REQUIRE(uv_fs_scandir(NULL, &scan, "store", 0, NULL) > 0);
  while (uv_fs_scandir_next(&scan, &entry) == 0) {
    char path[64];

    snprintf(path, sizeof(path), "store/%s", entry.name);
    size += file_size(path);
  }
  uv_fs_req_cleanup(&scan);
  return size;
}

sqlite3* intrude(const char* sql) {
  sqlite3* db;

  REQUIRE_OK(sqlite3_open_v2("store/kv.db", &db, SQLITE_OPEN_READWRITE, NULL));
  sqlite3_busy_timeout(db, DEADLINE_MS);
  REQUIRE_OK(sqlite3_exec(db, sql, NULL, NULL, NULL));
  return db;
}
