/* Stands in for a uv_loop_t with async, timer, prepare and check handles, which
 * it runs in the order of libuv 1.45 and later. It keeps the private fields
 * that lib/os/uv_private.c uses as libuv does, so that file runs as it ships.
 *
 * Its async handles use libuv's protocol at its weakest: a send orders nothing,
 * and its first read can lose a wake-up. */

#include <stdatomic.h>
#include <uv.h>

#include "base/list.h"
#include "base/time.h"

enum { ACTIVE = 1, REFERENCED = 2, CLOSING = 4 };

/* libuv's list. */
typedef struct ring_s {
  struct ring_s* next;
  struct ring_s* prev;
} ring_t;

typedef struct {
  _Atomic(bool) readable; /* the eventfd, which is trusted to order nothing */
  ring_t asyncs, timers, prepares, checks; /* those that are active */
  ring_t closing;

  bool counts_idle_time;
  uv_mutex_t idle_mutex; /* for the rest */
  uint64_t idle_since;   /* 0 outside the poll */
  uint64_t idle_time;
} loop_state_t;

static void ring_init(void* memory) {
  ring_t* ring = memory;

  ring->next = ring->prev = ring;
}

static bool ring_empty(const void* ring) {
  return ((const ring_t*) ring)->next == ring;
}

static void ring_insert_after(ring_t* place, void* memory) {
  ring_t* entry = memory;

  entry->next = place->next;
  entry->prev = place;
  place->next = entry->next->prev = entry;
}

static void ring_append(void* ring, void* entry) {
  ring_insert_after(((ring_t*) ring)->prev, entry);
}

static void ring_remove(void* memory) {
  ring_t* entry = memory;

  entry->prev->next = entry->next;
  entry->next->prev = entry->prev;
}

static ring_t* ring_pop(ring_t* ring) {
  ring_t* first = ring->next;

  if (first == ring)
    return NULL;

  ring_remove(first);
  return first;
}

static void ring_move(void* from, ring_t* to) {
  ring_insert_after(from, to);
  ring_remove(from);
  ring_init(from);
}

static loop_state_t* state_of(const uv_loop_t* loop) {
  return loop->internal_fields;
}

/* For the rings of loop_state_t. */
static ring_t* link_of(void* handle) {
  return (ring_t*) &((uv_handle_t*) handle)->u.reserved[2];
}

static void* handle_at(ring_t* link) {
  return UVS__CONTAINER_OF(link, uv_handle_t, u.reserved[2]);
}

/* ---- Handles ---------------------------------------------------------- */

static void set_flag(uv_handle_t* handle, unsigned flag, bool on) {
  unsigned before = handle->flags;

  handle->flags = on ? before | flag : before & ~flag;
  if (handle->flags == (ACTIVE | REFERENCED))
    handle->loop->active_handles++;
  if (before == (ACTIVE | REFERENCED))
    handle->loop->active_handles--;
}

static int open_handle(uv_loop_t* loop, void* memory, uv_handle_type type) {
  uv_handle_t* handle = memory;

  handle->loop = loop;
  handle->type = type;
  handle->flags = REFERENCED;
  ring_append(&loop->handle_queue, &handle->handle_queue);
  return 0;
}

static int stop_handle(void* memory) {
  uv_handle_t* handle = memory;

  if (handle->flags & ACTIVE)
    ring_remove(link_of(handle));
  set_flag(handle, ACTIVE, false);
  return 0;
}

static int start_handle(void* handle, ring_t* after) {
  MODEL_ASSERT(!(((uv_handle_t*) handle)->flags & (ACTIVE | CLOSING)));
  ring_insert_after(after, link_of(handle));
  set_flag(handle, ACTIVE, true);
  return 0;
}

/* `call` may start and stop handles. */
static void for_each_handle(ring_t* ring, void (*call)(void* handle)) {
  ring_t waiting;
  ring_t* link;

  ring_move(ring, &waiting);
  while ((link = ring_pop(&waiting)) != NULL) {
    ring_append(ring, link);
    call(handle_at(link));
  }
}

void uv_ref(uv_handle_t* handle) {
  set_flag(handle, REFERENCED, true);
}

void uv_unref(uv_handle_t* handle) {
  set_flag(handle, REFERENCED, false);
}

int uv_is_closing(const uv_handle_t* handle) {
  return (handle->flags & CLOSING) != 0;
}

void uv_close(uv_handle_t* handle, uv_close_cb cb) {
  MODEL_ASSERT(!uv_is_closing(handle));
  stop_handle(handle);
  handle->flags = CLOSING;
  handle->close_cb = cb;
  ring_append(&state_of(handle->loop)->closing, link_of(handle));
  /* A send that does not happen before the close races with this. */
  handle->u.fd = -1;
}

static void finish_close(void* memory) {
  uv_handle_t* handle = memory;

  ring_remove(link_of(handle));
  ring_remove(&handle->handle_queue);
  if (handle->close_cb != NULL)
    handle->close_cb(handle);
}

void uv_walk(uv_loop_t* loop, uv_walk_cb cb, void* arg) {
  ring_t* ring = (ring_t*) &loop->handle_queue;

  for (ring_t* link = ring->next; link != ring; link = link->next)
    cb(UVS__CONTAINER_OF(link, uv_handle_t, handle_queue), arg);
}

/* The newest of these runs first. */
#define LOOP_WATCHER(name, type)                                  \
  int uv_##name##_init(uv_loop_t* loop, uv_##name##_t* self) {    \
    return open_handle(loop, self, type);                         \
  }                                                               \
  int uv_##name##_start(uv_##name##_t* self, uv_##name##_cb cb) { \
    self->name##_cb = cb;                                         \
    return start_handle(self, &state_of(self->loop)->name##s);    \
  }                                                               \
  int uv_##name##_stop(uv_##name##_t* self) {                     \
    return stop_handle(self);                                     \
  }                                                               \
  static void call_##name(void* handle) {                         \
    ((uv_##name##_t*) handle)->name##_cb(handle);                 \
  }

LOOP_WATCHER(prepare, UV_PREPARE)
LOOP_WATCHER(check, UV_CHECK)

/* ---- Async handles, and the replies of libuv's pool -------------------- */

static _Atomic(int)* pending(uv_async_t* async) {
  return (_Atomic(int)*) &async->pending;
}

int uv_async_init(uv_loop_t* loop, uv_async_t* async, uv_async_cb cb) {
  open_handle(loop, async, UV_ASYNC);
  async->async_cb = cb;
  async->u.fd = 0;
  atomic_init(pending(async), 0);
  return start_handle(async, state_of(loop)->asyncs.prev);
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

static void call_if_sent(void* handle) {
  uv_async_t* async = handle;

  if (atomic_exchange(pending(async), 0) != 0 && async->async_cb != NULL)
    async->async_cb(async);
}

static void deliver_replies(uv_async_t* async) {
  uv_loop_t* loop = async->loop;
  ring_t replies;
  ring_t* link;

  uv_mutex_lock(&loop->wq_mutex);
  ring_move(&loop->wq, &replies);
  uv_mutex_unlock(&loop->wq_mutex);

  while ((link = ring_pop(&replies)) != NULL) {
    struct uv__work* reply = UVS__CONTAINER_OF(link, struct uv__work, wq);

    reply->done(reply, 0);
  }
}

/* ---- Timers ----------------------------------------------------------- */

void uv_update_time(uv_loop_t* loop) {
  loop->time = model_now() / UVS__MS;
}

int uv_timer_init(uv_loop_t* loop, uv_timer_t* timer) {
  return open_handle(loop, timer, UV_TIMER);
}

int uv_timer_start(uv_timer_t* timer,
                   uv_timer_cb cb,
                   uint64_t timeout,
                   uint64_t repeat) {
  MODEL_ASSERT(repeat == 0);
  stop_handle(timer);
  timer->timer_cb = cb;
  timer->timeout = timer->loop->time + timeout;
  return start_handle(timer, state_of(timer->loop)->timers.prev);
}

int uv_timer_stop(uv_timer_t* timer) {
  return stop_handle(timer);
}

static void call_if_due(void* handle) {
  uv_timer_t* timer = handle;

  if (timer->timeout > timer->loop->time)
    return;

  stop_handle(timer);
  timer->timer_cb(timer);
}

static void run_timers(uv_loop_t* loop) {
  if (ring_empty(&state_of(loop)->timers))
    return;

  uv_update_time(loop);
  for_each_handle(&state_of(loop)->timers, call_if_due);
}

static uint64_t next_timer(const uv_loop_t* loop) {
  ring_t* ring = &state_of(loop)->timers;
  uint64_t next = UVS__NEVER;

  for (ring_t* link = ring->next; link != ring; link = link->next)
    next = uvs__earlier(
        next, uvs__after_ms(0, ((uv_timer_t*) handle_at(link))->timeout));
  return next;
}

/* ---- Idle time -------------------------------------------------------- */

int uv_loop_configure(uv_loop_t* loop, uv_loop_option option, ...) {
  MODEL_ASSERT(option == UV_METRICS_IDLE_TIME);
  state_of(loop)->counts_idle_time = true;
  return 0;
}

static uint64_t lock_idle_time(loop_state_t* state) {
  uv_mutex_lock(&state->idle_mutex);
  return state->idle_time +
         (state->idle_since != 0 ? model_now() - state->idle_since : 0);
}

uint64_t uv_metrics_idle_time(uv_loop_t* loop) {
  uint64_t idle_time = lock_idle_time(state_of(loop));

  uv_mutex_unlock(&state_of(loop)->idle_mutex);
  return idle_time;
}

static void set_idle(loop_state_t* state, bool idle) {
  if (!state->counts_idle_time)
    return;

  state->idle_time = lock_idle_time(state);
  state->idle_since = idle ? model_now() : 0;
  uv_mutex_unlock(&state->idle_mutex);
}

/* ---- The loop --------------------------------------------------------- */

/* libuv reads this with plain loads, which order nothing. */
static _Atomic(unsigned)* request_count(const uv_loop_t* loop) {
  return (_Atomic(unsigned)*) &((uv_loop_t*) loop)->active_reqs.count;
}

static bool has_requests(const uv_loop_t* loop) {
  return atomic_load_explicit(request_count(loop), memory_order_relaxed) != 0;
}

int uv_loop_init(uv_loop_t* loop) {
  loop_state_t* state = calloc(1, sizeof(*state));

  ring_init(&state->asyncs);
  ring_init(&state->timers);
  ring_init(&state->prepares);
  ring_init(&state->checks);
  ring_init(&state->closing);
  uv_mutex_init(&state->idle_mutex);

  loop->internal_fields = state;
  loop->active_handles = 0;
  loop->stop_flag = 0;
  atomic_init(request_count(loop), 0);
  uv_update_time(loop);

  ring_init(&loop->handle_queue);
  ring_init(&loop->wq);
  uv_mutex_init(&loop->wq_mutex);
  uv_async_init(loop, &loop->wq_async, deliver_replies);
  uv_unref((uv_handle_t*) &loop->wq_async);
  ring_remove(&loop->wq_async.handle_queue);
  loop->wq_async.data = NULL;
  return 0;
}

int uv_loop_close(uv_loop_t* loop) {
  if (has_requests(loop) || !ring_empty(&loop->handle_queue))
    return UV_EBUSY;

  MODEL_ASSERT(ring_empty(&loop->wq));
  uv_mutex_destroy(&loop->wq_mutex);
  loop->wq_async.u.fd = -1;
  free(state_of(loop));
  loop->internal_fields = NULL;
  return 0;
}

int uv_loop_alive(const uv_loop_t* loop) {
  return loop->active_handles > 0 || !ring_empty(&state_of(loop)->closing) ||
         has_requests(loop);
}

void uv_stop(uv_loop_t* loop) {
  loop->stop_flag = 1;
}

static void wait_until_readable(loop_state_t* state, uint64_t deadline) {
  bool readable = true;

  set_idle(state, true);
  /* A swap, unlike a load, is never stale. */
  if (!atomic_compare_exchange_strong_explicit(&state->readable,
                                               &readable,
                                               true,
                                               memory_order_relaxed,
                                               memory_order_relaxed))
    model_sleep(state, deadline);
  set_idle(state, false);
}

static void poll_for_io(uv_loop_t* loop, bool may_block) {
  loop_state_t* state = state_of(loop);
  uint64_t deadline = next_timer(loop);

  if (may_block && !loop->stop_flag && deadline > loop->time * UVS__MS &&
      ring_empty(&state->closing) && uv_loop_alive(loop))
    wait_until_readable(state, deadline);
  if (atomic_exchange_explicit(&state->readable, false, memory_order_relaxed))
    for_each_handle(&state->asyncs, call_if_sent);
}

int uv_run(uv_loop_t* loop, uv_run_mode mode) {
  loop_state_t* state = state_of(loop);
  int alive = uv_loop_alive(loop);

  if (alive && mode == UV_RUN_DEFAULT && !loop->stop_flag)
    run_timers(loop);

  while (alive && !loop->stop_flag) {
    for_each_handle(&state->prepares, call_prepare);
    poll_for_io(loop, mode != UV_RUN_NOWAIT);
    for_each_handle(&state->checks, call_check);
    for_each_handle(&state->closing, finish_close);
    run_timers(loop);

    alive = uv_loop_alive(loop);
    if (mode != UV_RUN_DEFAULT)
      break;
  }

  loop->stop_flag = 0;
  return alive;
}
