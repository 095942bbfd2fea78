#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

#if defined(__APPLE__)
#include <libproc.h>

int count_threads(void) {
  struct proc_taskinfo info;

  REQUIRE(proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, &info, sizeof(info)) > 0);
  return info.pti_threadnum;
}
#elif defined(__FreeBSD__)
#include <sys/sysctl.h>
#include <sys/user.h>

int count_threads(void) {
  int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, getpid()};
  struct kinfo_proc info;
  size_t size = sizeof(info);

  REQUIRE_OK(sysctl(name, COUNT_OF(name), &info, &size, NULL, 0));
  return info.ki_numthreads;
}
#else
/* libuv 1.45 to 1.48 has the kernel add io_uring threads, which come and go in
 * their own time. One that has just gone is no thread either. */
static bool is_user_thread(const char* id) {
  enum { PF_IO_WORKER = 0x10, FIELDS_FROM_NAME_TO_FLAGS = 7 };
  char text[256];
  const char* field;
  ssize_t length;
  int fd;

  snprintf(text, sizeof(text), "/proc/self/task/%s/stat", id);
  fd = open(text, O_RDONLY);
  if (fd == -1) {
    REQUIRE(errno == ENOENT || errno == ESRCH);
    return false;
  }
  length = read(fd, text, sizeof(text) - 1);
  close(fd);
  if (length <= 0)
    return false;

  text[length] = '\0';
  field = strrchr(text, ')');
  for (int i = 0; i < FIELDS_FROM_NAME_TO_FLAGS && field != NULL; i++)
    field = strchr(field + 1, ' ');
  REQUIRE(field != NULL);
  return (strtoul(field, NULL, 10) & PF_IO_WORKER) == 0;
}

int count_threads(void) {
  uv_dirent_t entry;
  uv_fs_t req;
  int count = 0;

  REQUIRE(uv_fs_scandir(NULL, &req, "/proc/self/task", 0, NULL) > 0);
  while (uv_fs_scandir_next(&req, &entry) == 0)
    count += is_user_thread(entry.name);
  uv_fs_req_cleanup(&req);
  return count;
}

#endif

/* New descriptors get the lowest free numbers, so a long gap is the end. */
int count_descriptors(void) {
  enum { LONGEST_GAP = 256 };
  int count = 0;

  for (int fd = 0, gap = 0; gap < LONGEST_GAP; fd++) {
    gap = fcntl(fd, F_GETFD) == -1 ? gap + 1 : 0;
    count += gap == 0;
  }
  return count;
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

int child_may_start_threads(void) {
  const char* launcher = getenv("TEST_LAUNCHER");

  return !WITH_TSAN && (launcher == NULL || strstr(launcher, "qemu") == NULL);
}
