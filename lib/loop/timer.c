#include "loop/timer.h"

#include "base/list.h"
#include "base/time.h"
#include "os/uv_private.h"

void uvs__loop_timer_init(uvs__loop_timer_t* timer,
                          uv_loop_t* loop,
                          uvs__loop_timer_cb cb) {
  uv_timer_init(loop, &timer->handle);
  uvs__uv_hide((uv_handle_t*) &timer->handle);
  timer->loop = loop;
  timer->loop_id = uvs__uv_loop_id(loop);
  timer->cb = cb;
  timer->deadline = UVS__NEVER;
}

static void on_uv_timer(uv_timer_t* handle) {
  uvs__loop_timer_t* timer =
      UVS__CONTAINER_OF(handle, uvs__loop_timer_t, handle);

  timer->deadline = UVS__NEVER;
  timer->cb(timer);
}

void uvs__loop_timer_set(uvs__loop_timer_t* timer, uint64_t deadline) {
  if (deadline == UVS__NEVER && timer->deadline == UVS__NEVER)
    return;

  /* The user may have closed the loop and made a new one in its place. */
  if (timer->loop_id != uvs__uv_loop_id(timer->loop))
    uvs__loop_timer_init(timer, timer->loop, timer->cb);
  if (deadline == timer->deadline)
    return;

  timer->deadline = deadline;
  if (deadline == UVS__NEVER) {
    uv_timer_stop(&timer->handle);
    return;
  }

  /* libuv counts from the loop's cached time. */
  uv_update_time(timer->loop);
  uv_timer_start(
      &timer->handle, on_uv_timer, uvs__ms_until(deadline, uvs__now()), 0);
}
