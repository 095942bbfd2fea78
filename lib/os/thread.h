/* The parts of a thread's life that libuv 1.44 does not cover. */
#ifndef UVS_OS_THREAD_H
#define UVS_OS_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uv.h>

typedef struct {
  size_t stack_size;    /* 0 for libuv's default */
  uint64_t signals[16]; /* the platform's signal mask */
} uvs__thread_attributes_t;

/* With `inherit_signals`, threads get the signal mask that the caller has now,
 * whichever thread creates them. Otherwise they block asynchronous signals,
 * SIGPIPE among them, so that those reach the program's own threads. */
void uvs__thread_attributes_init(uvs__thread_attributes_t* attributes,
                                 size_t stack_size,
                                 bool inherit_signals);

/* Every signal is blocked until `main` calls uvs__thread_set_signal_mask(). */
int uvs__thread_create(uv_thread_t* thread,
                       const uvs__thread_attributes_t* attributes,
                       uv_thread_cb main,
                       void* arg);
void uvs__thread_detach(uv_thread_t thread);
/* Joins the thread if that needs no wait, and says whether it did. A thread may
 * run the user's thread-local destructors long after its function returned.
 * Where the system cannot tell, this waits for them. */
bool uvs__thread_try_join(uv_thread_t thread);

/* Calls `on_exit` on each thread that has added itself, as that thread ends.
 * Closing the watch calls nothing, and forgets those threads. Only one watch
 * may be open at a time. */
typedef uv_key_t uvs__exit_watch_t;

int uvs__exit_watch_open(uvs__exit_watch_t* watch, uv_thread_cb on_exit);
void uvs__exit_watch_close(uvs__exit_watch_t watch);

/* The rest act on the calling thread. */

/* `arg` must not be NULL. Short of memory, this does nothing. */
void uvs__exit_watch_add(uvs__exit_watch_t watch, void* arg);

void uvs__thread_set_signal_mask(const uvs__thread_attributes_t* attributes);
/* "name-suffix". Where the system cuts names short, the suffix survives. */
void uvs__thread_set_name(const char* name, const char* suffix);
/* "" if it has none. */
void uvs__thread_get_name(char* name, size_t size);
/* UV_ENOTSUP unless UVS__HAS_NICE. */
int uvs__thread_set_nice(int nice);

/* A thread dies when the user's code exits or cancels it. Windows has no
 * cancellation, and nothing notices its TerminateThread(). */

/* Whether a cancellation may act; returns the previous setting. */
bool uvs__thread_allow_cancel(bool allow);
/* Calls `body`. If the thread dies inside it, `on_exit` runs on the way out. */
void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg);
/* Calls `body`, and again on the way out each time that the thread dies inside
 * it. So `body` marks each step as done before it takes it. It must also bear
 * being called with nothing left: glibc reruns a handler that it has begun. */
void uvs__thread_run_despite_exit(uv_thread_cb body, void* arg);

_Noreturn void uvs__thread_exit(void);

#endif
