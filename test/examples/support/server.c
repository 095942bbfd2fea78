#include "server.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

server_t server;

/* Its sockets and the site's files: not those that its loops open lazily. */
static int count_in_use(void) {
  const struct dirent* entry;
  char path[64];
  DIR* descriptors;
  int count = 0;

  snprintf(path, sizeof(path), "/proc/%d/fd", (int) server.child.pid);
  descriptors = opendir(path);
  REQUIRE(descriptors != NULL);
  while ((entry = readdir(descriptors)) != NULL) {
    char target[64] = "";

    if (readlinkat(dirfd(descriptors), entry->d_name, target, 63) > 0 &&
        (strstr(target, "socket:") || strstr(target, "/uvsched-test-")))
      count++;
  }
  closedir(descriptors);
  return count;
}

static int in_use_when_idle;

void server_launch(const char* const* argv, int input, const char* greeting) {
  char line[128];

  server.child = child_start(argv, input, STDERR_FILENO);
  REQUIRE(fgets(line, sizeof(line), server.child.output) != NULL);
  REQUIRE_OK(strncmp(line, greeting, strlen(greeting)));
  server.port = (int) strtol(line + strlen(greeting), NULL, 10);
}

void server_start_program(const char* program, int setup, int input) {
  static const char* const options[SETUPS][2] = {
      [INLINE] = {"inline"},
      [THREADPOOL] = {"threadpool"},
      [ISOLATED] = {"isolated"},
      [MOVED] = {"moved"},
      [MOVED_HEAVY] = {"moved", "--move=heavy"},
  };
  const char* const argv[] = {program,
                              "--root=root",
                              "--port=0",
                              "--mode",
                              options[setup][0],
                              options[setup][1],
                              NULL};

  site_create();
  server_launch(argv, input, "listening on http://127.0.0.1:");
  in_use_when_idle = count_in_use();
}

void server_start(int setup) {
  server_start_program(FILESERVER, setup, STDIN_FILENO);
}

void server_await_idle(void) {
  WAIT_UNTIL(count_in_use() == in_use_when_idle);
}

void server_await_exit(void) {
  REQUIRE_OK(child_finish(server.child));
  site_remove();
}

void server_finish(void) {
  server_await_idle();
  REQUIRE_OK(kill(server.child.pid, SIGTERM));
  server_await_exit();
}
