/* The parts of a thread's life that libuv 1.44 does not cover. */
#ifndef UVS_OS_THREAD_H
#define UVS_OS_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <uv.h>

/* Spares each access a call. glibc keeps room for it in a library that is
 * loaded late, too. */
#ifdef __GLIBC__
#define UVS__THREAD_LOCAL \
  _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define UVS__THREAD_LOCAL _Thread_local
#endif

/* The thread is born with asynchronous signals blocked, SIGPIPE among them, so
 * that they reach the program's own threads. */
int uvs__thread_start(uv_thread_t* thread,
                      size_t stack_size,
                      uv_thread_cb main,
                      void* arg);
void uvs__thread_detach(uv_thread_t thread);

/* The rest act on the calling thread. */

/* "name-suffix". Where the system cuts names short, the suffix survives. */
void uvs__thread_set_name(const char* name, const char* suffix);
int uvs__thread_set_nice(int nice);

/* Whether pthread_cancel() may act; returns the previous setting. */
bool uvs__thread_allow_cancel(bool allow);
/* close(), but no cancellation point. */
void uvs__close_nocancel(int fd);

/* Calls `body`. If the thread exits or is cancelled inside it, `on_exit` runs
 * on the way out. */
void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg);
/* Calls `body`, and again on the way out each time that the thread ends inside
 * it. So `body` ticks off each step before it takes it. It must also bear being
 * called when nothing is left: glibc runs a handler again that it has begun. */
void uvs__thread_insist(uv_thread_cb body, void* arg);
_Noreturn void uvs__thread_exit(void);

#endif
