/* The thread gets a signal, and its handler unwinds with backtrace(). A handler
 * may run long after the asker has given up, so the requests are static.
 *
 *   state     the asker makes it      the handler makes it
 *   FREE      ASKED
 *   ASKED     FREE                    WRITING
 *   WRITING   UNWANTED                ANSWERED
 *   UNWANTED                          FREE
 *   ANSWERED  FREE
 *
 * Every atomic here is sequentially consistent. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/stack.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uv.h>

#include "os/compiler.h"
#include "os/process.h"

/* musl has no unwinder. */
#ifdef __GLIBC__
#include <execinfo.h>
#else
#define backtrace(frames, capacity) 0
#endif

enum { MOST_STACK_REQUESTS = 256 };
/* The handler's own, and the one that returns from it. */
enum { HANDLER_FRAMES = 2 };

/* A request's state is one of these, or else it is ASKED, and is the id of the
 * thread that is to answer. */
enum {
  STACK_FREE = 0,
  STACK_WRITING = -1,
  STACK_UNWANTED = -2,
  STACK_ANSWERED = -3
};

struct uvs__stack_request_s {
  _Atomic(int) state;
  int depth;
  void* frames[HANDLER_FRAMES + UVS__STACK_DEPTH];
};

static uvs__stack_request_t stack_requests[MOST_STACK_REQUESTS];
static _Atomic(int) stack_signal; /* 0 until it is enabled */

static bool move_request(uvs__stack_request_t* request, int from, int to) {
  return atomic_load(&request->state) == from &&
         atomic_compare_exchange_strong(&request->state, &from, to);
}

/* Two signals can arrive as one, so it answers all that are for this thread. */
static void on_stack_signal(int signum) {
  int saved_errno = errno;
  int self = (int) syscall(SYS_gettid);

  (void) signum;
  for (int i = 0; i < MOST_STACK_REQUESTS; i++) {
    uvs__stack_request_t* request = &stack_requests[i];

    if (!move_request(request, self, STACK_WRITING))
      continue;

    request->depth =
        backtrace(request->frames, HANDLER_FRAMES + UVS__STACK_DEPTH);
    if (!move_request(request, STACK_WRITING, STACK_ANSWERED))
      atomic_store(&request->state, STACK_FREE);
  }
  errno = saved_errno;
}

/* A handler that returns from one of these would meet the fault again. */
static bool is_fault(int signum) {
  return signum == SIGABRT || signum == SIGBUS || signum == SIGFPE ||
         signum == SIGILL || signum == SIGSEGV || signum == SIGSYS ||
         signum == SIGTRAP;
}

static int install_stack_handler(int signum) {
  struct sigaction action = {.sa_handler = on_stack_signal,
                             .sa_flags = SA_RESTART};
  struct sigaction before;

  if (is_fault(signum) || sigaction(signum, NULL, &before) != 0)
    return UV_EINVAL;
  if (atomic_load(&stack_signal) != 0)
    return atomic_load(&stack_signal) == signum ? 0 : UV_EALREADY;
  if (before.sa_handler != SIG_DFL)
    return UV_EBUSY;

  /* No other handler can then begin to unwind in the middle of this one. */
  sigfillset(&action.sa_mask);
  if (sigaction(signum, &action, NULL) != 0)
    return UV_EINVAL;

  atomic_store(&stack_signal, signum);
  return 0;
}

int uvs__stack_enable(int signum) {
  int err;

  /* The first call loads the unwinder and allocates, as a handler must not. */
  if (backtrace((void* [1]){NULL}, 1) == 0)
    return UV_ENOTSUP;

  uvs__process_lock();
  err = install_stack_handler(signum);
  uvs__process_unlock();
  return err;
}

void uvs__stack_accept_requests(void) {
  static UVS__THREAD_LOCAL bool accepts;
  sigset_t signals;

  if (accepts || atomic_load(&stack_signal) == 0)
    return;

  sigemptyset(&signals);
  sigaddset(&signals, atomic_load(&stack_signal));
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
  accepts = true;
}

/* The program may have taken the signal since, or given it back its default
 * action, which would end the process. */
static bool handler_is_ours(int signum) {
  struct sigaction action;

  return signum != 0 && sigaction(signum, NULL, &action) == 0 &&
         action.sa_handler == on_stack_signal;
}

uvs__stack_request_t* uvs__stack_request(uint64_t thread_id) {
  int signum = atomic_load(&stack_signal);

  if (thread_id == 0 || !handler_is_ours(signum))
    return NULL;

  for (int i = 0; i < MOST_STACK_REQUESTS; i++) {
    uvs__stack_request_t* request = &stack_requests[i];
    uvs__stack_t unused;

    if (!move_request(request, STACK_FREE, (int) thread_id))
      continue;
    /* Unlike pthread_kill(), this is safe for a thread that has ended. */
    if (syscall(SYS_tgkill, getpid(), (pid_t) thread_id, signum) == 0)
      return request;

    uvs__stack_collect(request, &unused);
    break;
  }
  return NULL;
}

bool uvs__stack_answered(const uvs__stack_request_t* request) {
  return atomic_load(&request->state) == STACK_ANSWERED;
}

void uvs__stack_collect(uvs__stack_request_t* request, uvs__stack_t* stack) {
  int state;

  stack->depth = 0;
  while ((state = atomic_load(&request->state)) != STACK_ANSWERED) {
    if (move_request(request,
                     state,
                     state == STACK_WRITING ? STACK_UNWANTED : STACK_FREE))
      return;
  }

  /* All but the first are return addresses, which may be on the next line. */
  for (int i = HANDLER_FRAMES; i < request->depth; i++)
    stack->frames[stack->depth++] =
        (uintptr_t) request->frames[i] - (i > HANDLER_FRAMES);
  atomic_store(&request->state, STACK_FREE);
}
