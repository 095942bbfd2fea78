#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/thread_id.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/compiler.h"
#include "os/process.h"
#include "os/thread.h"

/* A loop's binding asks each time that it is made, which can be for every
 * request. The thread that forks has a new id in the child. */
uint64_t uvs__thread_id(void) {
  static UVS__THREAD_LOCAL uint32_t id;
  static UVS__THREAD_LOCAL uint32_t generation;

  if (id == 0 || generation != uvs__process_generation) {
    id = (uint32_t) syscall(SYS_gettid);
    generation = uvs__process_generation;
  }
  return id;
}

/* Those that a thread is likely to be stuck in. Each group after the first
 * exists on some processors only. */
static const char* system_call_name(long number) {
#define CALL(name) \
  case SYS_##name: \
    return #name;

  /* clang-format off */
  switch (number) {
    CALL(accept4) CALL(close) CALL(connect) CALL(epoll_pwait) CALL(faccessat)
    CALL(fallocate) CALL(fdatasync) CALL(flock) CALL(fsync) CALL(getdents64)
    CALL(getrandom) CALL(ioctl) CALL(linkat) CALL(mkdirat) CALL(msync)
    CALL(openat) CALL(pread64) CALL(preadv) CALL(pwrite64) CALL(pwritev)
    CALL(read) CALL(readlinkat) CALL(readv) CALL(recvfrom) CALL(recvmsg)
    CALL(renameat2) CALL(restart_syscall) CALL(rt_sigsuspend) CALL(sendmmsg)
    CALL(sendmsg) CALL(sendto) CALL(splice) CALL(statx) CALL(sync) CALL(syncfs)
    CALL(copy_file_range) CALL(unlinkat) CALL(waitid) CALL(write) CALL(writev)
#ifdef SYS_futex
    CALL(clock_nanosleep) CALL(futex) CALL(nanosleep) CALL(ppoll)
    CALL(pselect6) CALL(rt_sigtimedwait) CALL(wait4)
#endif
#ifdef SYS_newfstatat
    CALL(accept) CALL(fcntl) CALL(fstat) CALL(ftruncate) CALL(newfstatat)
    CALL(sendfile) CALL(statfs)
#endif
#ifdef SYS_open
    CALL(access) CALL(epoll_wait) CALL(lstat) CALL(mkdir) CALL(open)
    CALL(pause) CALL(poll) CALL(readlink) CALL(rename) CALL(rmdir) CALL(stat)
    CALL(unlink)
#endif
#ifdef SYS_futex_time64
    CALL(clock_nanosleep_time64) CALL(fcntl64) CALL(futex_time64)
    CALL(ppoll_time64) CALL(pselect6_time64)
#endif
    default:
      return NULL;
  }
  /* clang-format on */
#undef CALL
}

/* The file holds "running", or -1 for a thread that is blocked outside a call,
 * or else the call's number and then its arguments. */
static long system_call_number(uint64_t thread_id) {
  char path[64];
  char text[16] = "";
  ssize_t length;
  int fd;

  snprintf(
      path, sizeof(path), "/proc/self/task/%" PRIu64 "/syscall", thread_id);
  fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return -1;

  length = read(fd, text, sizeof(text) - 1);
  close(fd);
  return length > 0 && text[0] != 'r' ? strtol(text, NULL, 10) : -1;
}

void uvs__thread_system_call(uint64_t thread_id, char* name, size_t size) {
  bool cancellable = uvs__thread_allow_cancel(false);
  long number = system_call_number(thread_id);
  const char* known = number >= 0 ? system_call_name(number) : "";

  uvs__thread_allow_cancel(cancellable);
  if (known != NULL)
    snprintf(name, size, "%s", known);
  else
    snprintf(name, size, "%ld", number);
}
