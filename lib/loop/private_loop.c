#include "loop/private_loop.h"

#include "base/alloc.h"
#include "base/lock_order.h"
#include "base/time.h"
#include "os/loop_init.h"
#include "os/thread.h"
#include "os/uv_private.h"

static void stop_on_async(uv_async_t* async) {
  uv_stop(async->loop);
}

/* From libuv 1.45, a uv_stop() in the timers that begin a run ends it before it
 * has polled. If that happened in every run, the loop's I/O would starve. */
void uvs__private_loop_stop(uv_loop_t* uv) {
  UVS__CONTAINER_OF(uv, uvs__private_loop_t, uv)->may_block = false;
}

static void stop_on_timer(uvs__loop_timer_t* timer) {
  uvs__private_loop_stop(timer->loop);
}

static void on_private_prepare(uv_prepare_t* handle) {
  uvs__private_loop_t* loop =
      UVS__CONTAINER_OF(handle, uvs__private_loop_t, prepare);

  if (loop->observer != NULL)
    loop->observer->before_poll(loop->observer->arg);
  /* A loop that is stopped finishes its pass without blocking. */
  if (!loop->may_block)
    uv_stop(&loop->uv);
}

static void on_private_check(uv_check_t* handle) {
  uvs__private_loop_t* loop =
      UVS__CONTAINER_OF(handle, uvs__private_loop_t, check);

  if (loop->observer != NULL)
    loop->observer->after_poll(loop->observer->arg);
  if (!loop->may_block)
    uv_stop(&loop->uv);
}

/* libuv calls the newest prepare and check handles first, and so these last. */
static void open_handles(uvs__private_loop_t* loop) {
  uvs__uv_hide((uv_handle_t*) &loop->async);
  /* With no referenced handle, uv_run() would not even poll. */
  uv_ref((uv_handle_t*) &loop->async);

  uvs__loop_timer_init(&loop->timer, &loop->uv, stop_on_timer);
  uv_prepare_init(&loop->uv, &loop->prepare);
  uv_check_init(&loop->uv, &loop->check);
  uvs__uv_hide((uv_handle_t*) &loop->prepare);
  uvs__uv_hide((uv_handle_t*) &loop->check);
  uv_prepare_start(&loop->prepare, on_private_prepare);
  uv_check_start(&loop->check, on_private_check);
  loop->last_of_libuvs_handles = uvs__uv_newest_handle(&loop->uv);
}

int uvs__private_loop_create(uvs__private_loop_t** result) {
  uvs__private_loop_t* loop = uvs__calloc(1, sizeof(*loop));
  int err;

  if (loop == NULL)
    return UV_ENOMEM;

  err = uvs__uv_loop_init(&loop->uv);
  if (err != 0)
    goto fail_loop;
  err = uvs__binding_create_private(&loop->binding, &loop->uv);
  if (err != 0)
    goto fail_binding;
  err = uv_async_init(&loop->uv, &loop->async, stop_on_async);
  if (err != 0)
    goto fail_async;

  open_handles(loop);
  *result = loop;
  return 0;

fail_async:
  uvs__binding_destroy_private(loop->binding);
fail_binding:
  uv_loop_close(&loop->uv);
fail_loop:
  uvs__free(loop);
  return err;
}

static void run_private_loop(uvs__private_loop_t* loop,
                             uv_run_mode mode,
                             bool may_block) {
  assert(!loop->running && uvs__holds_no_lock());
  loop->may_block = may_block;
  loop->running = true;
  uv_run(&loop->uv, mode);
  loop->running = false;
}

uv_loop_t* uvs__private_loop_lend(uvs__private_loop_t* loop) {
  if (!loop->lent)
    uv_update_time(&loop->uv);
  loop->lent = true;
  return &loop->uv;
}

/* From libuv 1.45, UV_RUN_NOWAIT would run due timers after the other callbacks
 * where a plain loop runs them before. */
void uvs__private_loop_run_once(uvs__private_loop_t* loop) {
  run_private_loop(loop, UV_RUN_DEFAULT, false);
}

void uvs__private_loop_run(uvs__private_loop_t* loop,
                           uint64_t deadline,
                           const uvs__pass_observer_t* observer) {
  uvs__loop_timer_set(&loop->timer, deadline);
  loop->observer = observer;
  run_private_loop(loop, UV_RUN_DEFAULT, true);
  loop->observer = NULL;
}

bool uvs__private_loop_in_use(const uvs__private_loop_t* loop) {
  return uvs__uv_newest_handle(&loop->uv) != loop->last_of_libuvs_handles ||
         uvs__uv_has_requests(&loop->uv) ||
         !uvs__list_empty(&loop->binding->entries);
}

unsigned uvs__private_loop_handles(const uvs__private_loop_t* loop) {
  /* The other one is `async`. */
  return uvs__uv_active_handles(&loop->uv) - 1;
}

bool uvs__private_loop_alive(uvs__private_loop_t* loop) {
  bool alive;

  uv_unref((uv_handle_t*) &loop->async);
  alive = uv_loop_alive(&loop->uv) != 0;
  uv_ref((uv_handle_t*) &loop->async);
  return alive;
}

static void note_closing(uv_handle_t* handle, void* found) {
  if (uv_is_closing(handle))
    *(bool*) found = true;
}

/* One handle's close callback may close the next, which is then no leak. The
 * bound is for a leaked server that goes on closing connections. */
static bool finish_closing(uvs__private_loop_t* loop, bool (*given_up)(void)) {
  enum { MOST_PASSES = 256 };
  bool closing = true;

  for (int i = 0; closing && i < MOST_PASSES; i++) {
    uvs__private_loop_run_once(loop);
    if (given_up())
      return false;
    closing = false;
    uv_walk(&loop->uv, note_closing, &closing);
  }
  return true;
}

static void close_leaked(uv_handle_t* handle, void* unused) {
  (void) unused;
  if (!uv_is_closing(handle))
    uv_close(handle, NULL);
}

/* A hidden async handle goes with its loop, if that has not closed it. */
void uvs__private_loop_discard(uvs__private_loop_t* loop) {
  uvs__binding_destroy_private(loop->binding);
  uv_loop_close(&loop->uv);
  uvs__free(loop);
}

bool uvs__private_loop_drain(uvs__private_loop_t* loop,
                             bool (*given_up)(void),
                             uvs__leak_cb before_closing,
                             void* arg) {
  uvs__binding_note_polling(loop->binding);
  uvs__loop_timer_set(&loop->timer, UVS__NEVER);
  uv_close((uv_handle_t*) &loop->async, NULL);
  if (!finish_closing(loop, given_up))
    return false;

  /* A request's callback may open further handles. */
  while (!given_up()) {
    before_closing(&loop->uv, arg);
    uv_walk(&loop->uv, close_leaked, NULL);
    if (!uv_loop_alive(&loop->uv)) {
      /* A scheduler that it hosts may accept a task until this refuses it. */
      uvs__binding_mark_lost(loop->binding);
      if (!uvs__uv_has_requests(&loop->uv))
        return true;
    }
    run_private_loop(loop, UV_RUN_ONCE, true);
  }
  return false;
}

void uvs__private_loop_close(uvs__private_loop_t* loop) {
  bool cancellable = uvs__thread_allow_cancel(false);

  /* It may be the host of a scheduler that nobody closed. */
  if (uvs__private_loop_in_use(loop))
    uvs__private_loop_leak(loop);
  else
    uvs__private_loop_discard(loop);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__private_loop_leak(uvs__private_loop_t* loop) {
  uvs__binding_mark_lost(loop->binding);
  uvs__leak_on_purpose(&loop->leak_link);
}
