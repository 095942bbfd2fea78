/* Making a uv_loop when descriptors may be short. libuv aborts if they run out
 * in the first uv_loop_init() of a process, and before 1.51 it leaks one
 * when any other fails. On Windows it leaks a handle if memory is short. */
#ifndef UVS_OS_LOOP_INIT_H
#define UVS_OS_LOOP_INIT_H

#include <uv.h>

/* As uv_loop_init() and uv_default_loop(). */
int uvs__uv_loop_init(uv_loop_t* loop);
int uvs__uv_default_loop(uv_loop_t** loop);

#endif
