/* A private thread's main loop: a time slice of jobs, a pass of its uv_loop,
 * and when there are no jobs, sleep inside uv_run(). Jobs run outside uv_run(),
 * so that the loop survives a thread that dies in one. */
#ifndef UVS_RUNTIME_SERVE_H
#define UVS_RUNTIME_SERVE_H

#include "runtime/dispatch.h"
#include "watch/host_check.h"

/* Returns when the thread retires, or the scheduler's threads end. */
void uvs__serve(uvs__dispatcher_t* dispatcher, uvs__host_check_t* host_check);

/* `hook` may be NULL. */
void uvs__call_hook(uvs__dispatcher_t* dispatcher,
                    uvs_thread_cb hook,
                    const char* label);

#endif
