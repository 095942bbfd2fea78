/* The end of a scheduler, as its host loop sees it: the grace period, the
 * abort, the stragglers, joining the threads, and leaving that loop. */
#ifndef UVS_SCHED_CLOSE_H
#define UVS_SCHED_CLOSE_H

#include "sched/sched.h"

/* For zeroed memory. */
void uvs__close_init(uvs_sched_t* sched);

/* Any thread. */

void uvs__close_abort(uvs_sched_t* sched);
/* Sequentially consistent, like any access to `closer`. */
bool uvs__close_swap_closer(uvs_sched_t* sched,
                            uvs__closer_t from,
                            uvs__closer_t to);
/* Once it has closed: 0, or UV_ETIMEDOUT if it gave up on its threads. */
int uvs__close_status(uvs_sched_t* sched);
/* Once it has terminated, for a thread that may block. False if the threads
 * could not be joined by `deadline`. */
bool uvs__close_join_threads(uvs_sched_t* sched, uint64_t deadline);

/* For the host thread. */

/* Puts on the loop what a close will take off it. */
int uvs__close_open_host(uvs_sched_t* sched, uv_loop_t* host);
/* For when a manual clock has moved. */
void uvs__close_check_time(uvs_sched_t* sched);
/* Once. `cb` may be NULL. */
void uvs__close_begin(uvs_sched_t* sched,
                      uint64_t grace_ms,
                      uvs_close_cb cb,
                      void* arg);

#endif
