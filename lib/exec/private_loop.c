#include "exec/private_loop.h"

#include "base/alloc.h"
#include "base/time.h"
#include "exec/handle.h"
#include "os/loop_init.h"
#include "os/thread.h"
#include "os/wait.h"
#include "uvsched/executor.h"

int uvs__private_loop_create(uvs__private_loop_t** result) {
  uvs__private_loop_t* loop = uvs__calloc(1, sizeof(*loop));
  int err;

  if (loop == NULL)
    return UV_ENOMEM;

  err = uvs__wait_timer_open(&loop->sleep_timer);
  if (err != 0)
    goto fail_timer;

  err = uvs__uv_loop_init(&loop->uv);
  if (err != 0)
    goto fail_loop;

  err = uv_async_init(&loop->uv, &loop->async, NULL);
  if (err != 0)
    goto fail_async;

  /* With no referenced handle, uv_run() would not even poll. */
  uvs__handle_own((uv_handle_t*) &loop->async);
  uv_ref((uv_handle_t*) &loop->async);
  uvs__known_loops_add(&loop->known, &loop->uv);
  *result = loop;
  return 0;

fail_async:
  uv_loop_close(&loop->uv);
fail_loop:
  uvs__close_nocancel(loop->sleep_timer);
fail_timer:
  uvs__free(loop);
  return err;
}

static void run(uvs__private_loop_t* loop, uv_run_mode mode) {
  /* From libuv 1.45, a run calls its first callbacks with the old time. */
  uv_update_time(&loop->uv);
  loop->running = true;
  uv_run(&loop->uv, mode);
  loop->running = false;
}

void uvs__private_loop_run(uvs__private_loop_t* loop) {
  run(loop, UV_RUN_NOWAIT);
}

void uvs__private_loop_sleep(uvs__private_loop_t* loop, uint64_t deadline) {
  int timeout_ms = uv_backend_timeout(&loop->uv);
  uint64_t timeout = UVS__NEVER;

  /* That was by the loop's cached time, which a callback may have outlasted. */
  if (timeout_ms > 0) {
    uv_update_time(&loop->uv);
    timeout_ms = uv_backend_timeout(&loop->uv);
  }

  if (deadline != UVS__NEVER) {
    uint64_t now = uv_hrtime();

    timeout = deadline > now ? deadline - now : 0;
  }
  if (timeout_ms >= 0)
    timeout = uvs__earlier(timeout, (uint64_t) timeout_ms * UVS__MS);

  if (timeout > 0)
    uvs__wait_readable(uv_backend_fd(&loop->uv), loop->sleep_timer, timeout);

  /* Jobs come before the next pass, and their timers count from this. */
  uv_update_time(&loop->uv);
}

bool uvs__private_loop_alive(uvs__private_loop_t* loop) {
  bool alive;

  uv_unref((uv_handle_t*) &loop->async);
  alive = uv_loop_alive(&loop->uv) != 0;
  uv_ref((uv_handle_t*) &loop->async);
  return alive;
}

static void note_users_handle(uv_handle_t* handle, void* found) {
  if (!uvs_owns_handle(handle))
    *(bool*) found = true;
}

bool uvs__private_loop_in_use(uvs__private_loop_t* loop) {
  bool found = uvs__private_loop_alive(loop);

  uv_walk(&loop->uv, note_users_handle, &found);
  return found;
}

static void note_closing(uv_handle_t* handle, void* found) {
  if (uv_is_closing(handle))
    *(bool*) found = true;
}

/* One handle's close callback may close the next, which is then no leak. The
 * bound is for a leaked server that goes on closing connections. */
static void finish_closing(uvs__private_loop_t* loop) {
  enum { MOST_PASSES = 256 };
  bool closing = true;

  for (int i = 0; closing && i < MOST_PASSES; i++) {
    run(loop, UV_RUN_NOWAIT);
    closing = false;
    uv_walk(&loop->uv, note_closing, &closing);
  }
}

typedef struct {
  uvs__leak_cb on_leak;
  void* arg;
} sweep_t;

static void close_leaked(uv_handle_t* handle, void* arg) {
  const sweep_t* sweep = arg;

  if (uv_is_closing(handle) || uvs_owns_handle(handle))
    return;

  sweep->on_leak(handle, sweep->arg);
  uv_close(handle, NULL);
}

void uvs__private_loop_close(uvs__private_loop_t* loop,
                             uvs__leak_cb on_leak,
                             void* arg) {
  sweep_t sweep = {on_leak, arg};

  uvs__close_nocancel(loop->sleep_timer);
  uv_close((uv_handle_t*) &loop->async, NULL);
  finish_closing(loop);

  while (uv_loop_close(&loop->uv) != 0) {
    uv_walk(&loop->uv, close_leaked, &sweep);
    if (!uv_loop_alive(&loop->uv)) {
      /* It is the host of a scheduler that nobody closed. */
      uvs__bury(&loop->grave);
      return;
    }
    run(loop, UV_RUN_ONCE);
  }
  uvs__known_loops_remove(&loop->known);
  uvs__free(loop);
}
