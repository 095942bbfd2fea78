/* The name of the system call that a thread is blocked in. */
#include "support/stuck.h"

#if REPORTS_SYSTEM_CALLS
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "os/thread_id.h"

static int ends[2];
static char byte;
static struct iovec vector = {&byte, 1};

/* Each waits until the other end is closed. None goes through the C library's
 * function, which may pick another call. */

static void in_readv(void) {
  syscall(SYS_readv, ends[0], &vector, 1);
}

static void in_recvfrom(void) {
  syscall(SYS_recvfrom, ends[0], &byte, 1, 0, NULL, NULL);
}

static void in_recvmsg(void) {
  syscall(SYS_recvmsg,
          ends[0],
          &(struct msghdr){.msg_iov = &vector, .msg_iovlen = 1},
          0);
}

static void in_ppoll(void) {
  syscall(SYS_ppoll, &(struct pollfd){ends[0], POLLIN, 0}, 1, NULL, NULL, 0);
}

static void in_preadv2(void) {
  syscall(SYS_preadv2, ends[0], &vector, 1, -1L, -1L, 0);
}

static const struct {
  void (*block)(void);
  const char* name; /* NULL for one that the library has no name for */
} calls[] = {{in_readv, "readv"},
             {in_recvfrom, "recvfrom"},
             {in_recvmsg, "recvmsg"},
             {in_ppoll, "ppoll"},
             {in_preadv2, NULL}};

static void block(void* index) {
  stuck_thread_id = own_thread_id();
  calls[*(int*) index].block();
}

static int is_in(const char* expected) {
  char name[32];

  uvs__thread_system_call(stuck_thread_id, name, sizeof(name));
  return strcmp(name, expected) == 0;
}

TEST_EACH(a_call_has_its_name_or_else_its_number,
          has_own_system_calls() ? COUNT_OF(calls) : 0) {
  char number[32];
  uv_thread_t thread;

  snprintf(number, sizeof(number), "%d", (int) SYS_preadv2);
  REQUIRE_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  thread = thread_start(block, &_i);
  WAIT_UNTIL(is_in(calls[_i].name != NULL ? calls[_i].name : number));

  REQUIRE_OK(close(ends[1]));
  REQUIRE_OK(uv_thread_join(&thread));
  /* A thread that has ended is in no call. */
  WAIT_UNTIL(is_in(""));
  REQUIRE_OK(close(ends[0]));
}
#else
SKIP(a_call_has_its_name_or_else_its_number, REPORTS_SYSTEM_CALLS)
#endif
