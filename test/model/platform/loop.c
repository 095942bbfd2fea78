/* Stands in for a uv_loop_t. Its async handles use libuv's protocol at its
 * weakest: a send orders nothing, and its first read can lose a wake-up. Its
 * timers never fire. */

#include <stdatomic.h>
#include <uv.h>

#include "base/time.h"
#include "os/wait.h"

enum { MOST_HANDLES = 8 };
enum { ACTIVE = 1, REFERENCED = 2, CLOSING = 4 };

typedef struct {
  _Atomic(bool) readable; /* the eventfd, which is trusted to order nothing */
  uv_handle_t* handles[MOST_HANDLES];
} loop_state_t;

/* The descriptor of a thread's loop is that thread's number. */
static loop_state_t* descriptors[MODEL_THREADS];

static loop_state_t* state_of(const uv_loop_t* loop) {
  return loop->internal_fields;
}

static _Atomic(int)* pending(uv_async_t* async) {
  return (_Atomic(int)*) &async->pending;
}

static uv_handle_t* find(const uv_loop_t* loop, unsigned flags) {
  for (int i = 0; i < MOST_HANDLES; i++) {
    uv_handle_t* handle = state_of(loop)->handles[i];

    if (handle != NULL && (handle->flags & flags) == flags)
      return handle;
  }
  return NULL;
}

static void replace(uv_loop_t* loop, uv_handle_t* from, uv_handle_t* to) {
  int i = 0;

  while (state_of(loop)->handles[i] != from)
    MODEL_ASSERT(++i < MOST_HANDLES);
  state_of(loop)->handles[i] = to;
}

int uv_loop_init(uv_loop_t* loop) {
  loop->internal_fields = calloc(1, sizeof(loop_state_t));
  return 0;
}

int uv_loop_close(uv_loop_t* loop) {
  if (find(loop, 0) != NULL)
    return UV_EBUSY;

  free(state_of(loop));
  return 0;
}

int uv_loop_alive(const uv_loop_t* loop) {
  return find(loop, ACTIVE | REFERENCED) != NULL || find(loop, CLOSING) != NULL;
}

void uv_walk(uv_loop_t* loop, uv_walk_cb cb, void* arg) {
  for (int i = 0; i < MOST_HANDLES; i++) {
    if (state_of(loop)->handles[i] != NULL)
      cb(state_of(loop)->handles[i], arg);
  }
}

int uv_backend_fd(const uv_loop_t* loop) {
  descriptors[model_thread()] = state_of(loop);
  return model_thread();
}

int uv_backend_timeout(const uv_loop_t* loop) {
  return uv_loop_alive(loop) && find(loop, CLOSING) == NULL ? -1 : 0;
}

int uvs__wait_timer_open(int* timer) {
  *timer = -1;
  return 0;
}

void uvs__wait_readable(int fd, int timer, uint64_t timeout_ns) {
  loop_state_t* state = descriptors[fd];
  bool readable = true;

  (void) timer;
  /* A swap, unlike a load, is never stale. */
  if (!atomic_compare_exchange_strong_explicit(&state->readable,
                                               &readable,
                                               true,
                                               memory_order_relaxed,
                                               memory_order_relaxed))
    model_sleep(
        state,
        timeout_ns == UVS__NEVER ? UVS__NEVER : model_now() + timeout_ns);
}

static void deliver(uv_handle_t* handle, void* arg) {
  uv_async_t* async = (uv_async_t*) handle;

  (void) arg;
  if (handle->type == UV_ASYNC && !uv_is_closing(handle) &&
      atomic_exchange(pending(async), 0) != 0 && async->async_cb != NULL)
    async->async_cb(async);
}

static void run_once(uv_loop_t* loop, bool may_block) {
  uv_handle_t* handle;

  if (may_block && uv_backend_timeout(loop) != 0)
    uvs__wait_readable(uv_backend_fd(loop), -1, UVS__NEVER);
  if (atomic_exchange_explicit(
          &state_of(loop)->readable, false, memory_order_relaxed))
    uv_walk(loop, deliver, NULL);

  while ((handle = find(loop, CLOSING)) != NULL) {
    replace(loop, handle, NULL);
    if (handle->close_cb != NULL)
      handle->close_cb(handle);
  }
}

int uv_run(uv_loop_t* loop, uv_run_mode mode) {
  while (uv_loop_alive(loop)) {
    run_once(loop, mode != UV_RUN_NOWAIT);
    if (mode != UV_RUN_DEFAULT)
      break;
  }
  return uv_loop_alive(loop);
}

void uv_update_time(uv_loop_t* loop) {
  (void) loop;
}

static void open_handle(uv_loop_t* loop, void* memory, uv_handle_type type) {
  uv_handle_t* handle = memory;

  handle->loop = loop;
  handle->type = type;
  handle->flags = type == UV_ASYNC ? REFERENCED | ACTIVE : REFERENCED;
  replace(loop, NULL, handle);
}

void uv_ref(uv_handle_t* handle) {
  handle->flags |= REFERENCED;
}

void uv_unref(uv_handle_t* handle) {
  handle->flags &= ~(unsigned) REFERENCED;
}

int uv_is_closing(const uv_handle_t* handle) {
  return (handle->flags & CLOSING) != 0;
}

void uv_close(uv_handle_t* handle, uv_close_cb cb) {
  MODEL_ASSERT(!uv_is_closing(handle));
  handle->flags = CLOSING;
  handle->close_cb = cb;
  /* A send that does not happen before the close races with this. */
  handle->u.fd = -1;
}

int uv_async_init(uv_loop_t* loop, uv_async_t* async, uv_async_cb cb) {
  open_handle(loop, async, UV_ASYNC);
  async->async_cb = cb;
  async->u.fd = 0;
  atomic_init(pending(async), 0);
  return 0;
}

int uv_async_send(uv_async_t* async) {
  MODEL_ASSERT(async->u.fd == 0);
  if (atomic_load_explicit(pending(async), memory_order_relaxed) != 0 ||
      atomic_exchange_explicit(pending(async), 1, memory_order_relaxed) != 0)
    return 0;

  atomic_store_explicit(
      &state_of(async->loop)->readable, true, memory_order_relaxed);
  model_wake(state_of(async->loop));
  return 0;
}

int uv_timer_init(uv_loop_t* loop, uv_timer_t* timer) {
  open_handle(loop, timer, UV_TIMER);
  return 0;
}

int uv_timer_start(uv_timer_t* timer,
                   uv_timer_cb cb,
                   uint64_t timeout,
                   uint64_t repeat) {
  (void) cb;
  (void) timeout;
  (void) repeat;
  return uv_is_closing((uv_handle_t*) timer) ? UV_EINVAL : 0;
}

int uv_timer_stop(uv_timer_t* timer) {
  (void) timer;
  return 0;
}
