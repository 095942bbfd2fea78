/* The uv_loop of a private thread. It is allocated apart from the thread's
 * record, as it can outlive one thread and be unfit for the next. */
#ifndef UVS_LOOP_PRIVATE_LOOP_H
#define UVS_LOOP_PRIVATE_LOOP_H

#include "loop/binding.h"

/* Told of each pass of a loop that has something of the user's on it. */
typedef struct {
  void (*before_poll)(void* arg); /* after the user's prepare callbacks */
  void (*after_poll)(void* arg);  /* after the user's check callbacks */
  void* arg;
} uvs__pass_observer_t;

typedef struct {
  uv_loop_t uv;
  uv_async_t async;        /* ends a run */
  uvs__loop_timer_t timer; /* so does this */
  uv_prepare_t prepare;
  uv_check_t check;
  uvs__binding_t* binding;
  const void* last_of_libuvs_handles;
  const uvs__pass_observer_t* observer; /* of this run, or NULL */
  bool lent;                            /* to the user, at some time */
  bool may_block;
  bool running; /* inside uv_run() */
  uvs__link_t leak_link;
} uvs__private_loop_t;

typedef void (*uvs__leak_cb)(uv_loop_t* loop, void* arg);

int uvs__private_loop_create(uvs__private_loop_t** result);
/* Closes the user's handles, which `before_closing` can still see, and waits
 * for the requests and replies that the loop is owed. It then refuses more.
 * False if it stopped short, because `given_up` held after a pass. */
bool uvs__private_loop_drain(uvs__private_loop_t* loop,
                             bool (*given_up)(void),
                             uvs__leak_cb before_closing,
                             void* arg);
/* After that, from any thread: closes and frees it, unless it is in use. */
void uvs__private_loop_close(uvs__private_loop_t* loop);
/* For one that no thread has run. */
void uvs__private_loop_discard(uvs__private_loop_t* loop);
/* For a loop that can be neither run nor closed any more. */
void uvs__private_loop_leak(uvs__private_loop_t* loop);

/* For the user's code. Nobody can tell how a thread sleeps until this. */
uv_loop_t* uvs__private_loop_lend(uvs__private_loop_t* loop);

static inline bool uvs__private_loop_lent(const uvs__private_loop_t* loop) {
  return loop != NULL && loop->lent;
}

/* One pass that does not block. */
void uvs__private_loop_run_once(uvs__private_loop_t* loop);
/* Runs the loop as any thread in uv_run() would, until `async` is sent,
 * `deadline` comes or somebody calls uv_stop(). `observer` may be NULL. */
void uvs__private_loop_run(uvs__private_loop_t* loop,
                           uint64_t deadline,
                           const uvs__pass_observer_t* observer);
/* From a callback: ends the run with this pass, or else with the next, which
 * does not block. */
void uvs__private_loop_stop(uv_loop_t* uv);

/* Whether a run could call the user's code: the loop has a handle, a request or
 * an executor on it. */
bool uvs__private_loop_in_use(const uvs__private_loop_t* loop);
/* The user's that are active and referenced. */
unsigned uvs__private_loop_handles(const uvs__private_loop_t* loop);
/* Whether uv_run() on a plain loop would go on. */
bool uvs__private_loop_alive(uvs__private_loop_t* loop);

#endif
