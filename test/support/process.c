#include "support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

static int count_entries(const char* directory) {
  uv_fs_t req;
  int count = uv_fs_scandir(NULL, &req, directory, 0, NULL);

  uv_fs_req_cleanup(&req);
  REQUIRE(count > 0);
  return count;
}

int count_threads(void) {
  return count_entries("/proc/self/task");
}

int count_descriptors(void) {
  return count_entries("/proc/self/fd");
}

static struct rlimit normal_limit;

void limit_descriptors(int spare) {
  struct rlimit limit;
  int fd = 0;

  /* The limit is on a descriptor's number, and there may be gaps below it. */
  while (fcntl(fd, F_GETFD) != -1 || spare-- > 0)
    fd++;

  REQUIRE_OK(getrlimit(RLIMIT_NOFILE, &normal_limit));
  limit = (struct rlimit){(rlim_t) fd, normal_limit.rlim_max};
  REQUIRE_OK(setrlimit(RLIMIT_NOFILE, &limit));
}

void unlimit_descriptors(void) {
  REQUIRE_OK(setrlimit(RLIMIT_NOFILE, &normal_limit));
}

static void count_handle(uv_handle_t* handle, void* count) {
  (void) handle;
  ++*(int*) count;
}

int count_handles(uv_loop_t* loop) {
  int count = 0;

  uv_walk(loop, count_handle, &count);
  return count;
}

void stop_process_for(unsigned ms) {
  pid_t parent = getpid();
  pid_t child = fork();

  REQUIRE(child >= 0);
  if (child == 0) {
    kill(parent, SIGSTOP);
    uv_sleep(ms);
    kill(parent, SIGCONT);
    _exit(0);
  }
  REQUIRE_EQ(waitpid(child, NULL, 0), child);
}
