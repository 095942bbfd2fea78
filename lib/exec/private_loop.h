/* The uv_loop of a private thread. It is allocated apart from the worker, as it
 * can outlive one thread and be unfit for the next. */
#ifndef UVS_EXEC_PRIVATE_LOOP_H
#define UVS_EXEC_PRIVATE_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

#include "exec/known_loops.h"

typedef struct {
  uv_loop_t uv;
  uv_async_t async;
  int sleep_timer;
  bool running; /* inside uv_run() */
  uvs__known_loop_t known;
  uvs__link_t grave;
} uvs__private_loop_t;

typedef void (*uvs__leak_cb)(const uv_handle_t* handle, void* arg);

int uvs__private_loop_create(uvs__private_loop_t** result);
/* Closes the user's handles, each after `on_leak`, waits for its requests, and
 * closes and frees the loop. */
void uvs__private_loop_close(uvs__private_loop_t* loop,
                             uvs__leak_cb on_leak,
                             void* arg);

/* One pass that does not block. */
void uvs__private_loop_run(uvs__private_loop_t* loop);
/* Sleeps until the loop needs a pass, or until `deadline`. Sleeping outside
 * uv_run() is what tells an idle thread from one stuck in a callback. */
void uvs__private_loop_sleep(uvs__private_loop_t* loop, uint64_t deadline);

/* Whether the user has a referenced handle or a request on it. */
bool uvs__private_loop_alive(uvs__private_loop_t* loop);
/* The same, counting any handle. */
bool uvs__private_loop_in_use(uvs__private_loop_t* loop);

#endif
