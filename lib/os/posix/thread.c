#include "os/thread.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

/* libuv allows 16 KiB, which its own poll phase overflows. */
enum { SMALLEST_STACK = 128 * 1024 };

_Static_assert(sizeof(sigset_t) <=
                   sizeof(((uvs__thread_attributes_t*) NULL)->signals),
               "the attributes have room for a signal mask");

static void fill_with_asynchronous_signals(sigset_t* blocked) {
  /* Faults and a profiler's ticks concern the thread that causes them. */
  static const int allowed[] = {SIGABRT,
                                SIGBUS,
                                SIGFPE,
                                SIGILL,
                                SIGSEGV,
                                SIGSYS,
                                SIGTRAP,
                                SIGPROF,
                                SIGVTALRM};

  sigfillset(blocked);
  for (size_t i = 0; i < sizeof(allowed) / sizeof(allowed[0]); i++)
    sigdelset(blocked, allowed[i]);
}

void uvs__thread_attributes_init(uvs__thread_attributes_t* attributes,
                                 size_t stack_size,
                                 bool inherit_signals) {
  sigset_t blocked;

  sigemptyset(&blocked);
  if (inherit_signals)
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
  else
    fill_with_asynchronous_signals(&blocked);
  memcpy(attributes->signals, &blocked, sizeof(blocked));

  attributes->stack_size = stack_size != 0 && stack_size < SMALLEST_STACK
                               ? SMALLEST_STACK
                               : stack_size;
}

int uvs__thread_create(uv_thread_t* thread,
                       const uvs__thread_attributes_t* attributes,
                       uv_thread_cb main,
                       void* arg) {
  uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE,
                                 .stack_size = attributes->stack_size};
  sigset_t blocked;
  sigset_t saved;
  int err;

  /* A thread is born with the mask of its creator. Its own mask would not do
   * here, as that may let in a signal which the creator has to keep out. */
  sigfillset(&blocked);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  err = uv_thread_create_ex(thread, &options, main, arg);
  pthread_sigmask(SIG_SETMASK, &saved, NULL);
  return err;
}

void uvs__thread_set_signal_mask(const uvs__thread_attributes_t* attributes) {
  sigset_t blocked;

  memcpy(&blocked, attributes->signals, sizeof(blocked));
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

void uvs__thread_detach(uv_thread_t thread) {
  pthread_detach(thread);
}

int uvs__exit_watch_open(uvs__exit_watch_t* watch, uv_thread_cb on_exit) {
  return -pthread_key_create(watch, on_exit);
}

void uvs__exit_watch_close(uvs__exit_watch_t watch) {
  pthread_key_delete(watch);
}

void uvs__exit_watch_add(uvs__exit_watch_t watch, void* arg) {
  pthread_setspecific(watch, arg);
}

bool uvs__thread_allow_cancel(bool allow) {
  int previous;

  pthread_setcancelstate(allow ? PTHREAD_CANCEL_ENABLE : PTHREAD_CANCEL_DISABLE,
                         &previous);
  return previous == PTHREAD_CANCEL_ENABLE;
}

void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg) {
  pthread_cleanup_push(on_exit, arg);
  body(arg);
  pthread_cleanup_pop(0);
}

typedef struct {
  uv_thread_cb body;
  void* arg;
} thread_call_t;

static void call_again_on_exit(void* arg) {
  const thread_call_t* call = arg;

  pthread_cleanup_push(call_again_on_exit, arg);
  call->body(call->arg);
  pthread_cleanup_pop(0);
}

void uvs__thread_run_despite_exit(uv_thread_cb body, void* arg) {
  thread_call_t call = {body, arg};

  call_again_on_exit(&call);
}

void uvs__thread_exit(void) {
  pthread_exit(NULL);
}
