#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREAD_NAME_MAX = 15 }; /* Linux's limit */

/* libuv allows 16 KiB, which its own poll phase overflows. */
enum { SMALLEST_STACK = 128 * 1024 };

int uvs__thread_start(uv_thread_t* thread,
                      size_t stack_size,
                      uv_thread_cb main,
                      void* arg) {
  static const int faults[] = {
      SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE,
                                 .stack_size = stack_size};
  sigset_t blocked;
  sigset_t saved;
  int err;

  if (stack_size != 0 && stack_size < SMALLEST_STACK)
    options.stack_size = SMALLEST_STACK;

  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
    sigdelset(&blocked, faults[i]);

  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  err = uv_thread_create_ex(thread, &options, main, arg);
  pthread_sigmask(SIG_SETMASK, &saved, NULL);
  return err;
}

void uvs__thread_detach(uv_thread_t thread) {
  pthread_detach(thread);
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  char text[THREAD_NAME_MAX + 1];
  size_t length = strnlen(name, THREAD_NAME_MAX - 1 - strlen(suffix));

  /* Never cut a UTF-8 character in two. */
  while (length > 0 && ((unsigned char) name[length] & 0xC0) == 0x80)
    length--;

  snprintf(text, sizeof(text), "%.*s-%s", (int) length, name, suffix);
  pthread_setname_np(pthread_self(), text);
}

int uvs__thread_set_nice(int nice) {
  /* Linux keeps a nice value for each thread. */
  if (setpriority(PRIO_PROCESS, (id_t) gettid(), nice) == 0)
    return 0;

  /* It was born nicer than that, and only privilege could undo it. */
  if (errno == EACCES && nice > 0)
    return 0;
  return uv_translate_sys_error(errno);
}

bool uvs__thread_allow_cancel(bool allow) {
  int previous;

  pthread_setcancelstate(allow ? PTHREAD_CANCEL_ENABLE : PTHREAD_CANCEL_DISABLE,
                         &previous);
  return previous == PTHREAD_CANCEL_ENABLE;
}

void uvs__close_nocancel(int fd) {
  bool cancellable = uvs__thread_allow_cancel(false);

  close(fd);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg) {
  pthread_cleanup_push(on_exit, arg);
  body(arg);
  pthread_cleanup_pop(0);
}

typedef struct {
  uv_thread_cb body;
  void* arg;
} duty_t;

static void resume_duty(void* arg) {
  const duty_t* duty = arg;

  pthread_cleanup_push(resume_duty, arg);
  duty->body(duty->arg);
  pthread_cleanup_pop(0);
}

void uvs__thread_insist(uv_thread_cb body, void* arg) {
  duty_t duty = {body, arg};

  resume_duty(&duty);
}

void uvs__thread_exit(void) {
  pthread_exit(NULL);
}
