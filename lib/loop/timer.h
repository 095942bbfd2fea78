/* A timer of the library's on any loop. It is hidden from uv_walk(), does not
 * keep the loop alive, and needs no closing. For the loop's thread. */
#ifndef UVS_LOOP_TIMER_H
#define UVS_LOOP_TIMER_H

#include <stdint.h>
#include <uv.h>

typedef struct uvs__loop_timer_s uvs__loop_timer_t;
typedef void (*uvs__loop_timer_cb)(uvs__loop_timer_t* timer);

struct uvs__loop_timer_s {
  uv_timer_t handle;
  uv_loop_t* loop;
  uintptr_t loop_id; /* when the handle was initialised */
  uvs__loop_timer_cb cb;
  uint64_t deadline;
};

void uvs__loop_timer_init(uvs__loop_timer_t* timer,
                          uv_loop_t* loop,
                          uvs__loop_timer_cb cb);
/* It fires once, and libuv may fire it up to a millisecond early. After
 * UVS__NEVER it is stopped, and can be freed. */
void uvs__loop_timer_set(uvs__loop_timer_t* timer, uint64_t deadline);

#endif
