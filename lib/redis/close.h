/* Closing a node: finishing its jobs and adds, and then leaving the group. */
#ifndef UVS_REDIS_CLOSE_H
#define UVS_REDIS_CLOSE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "uvsched/redis.h"
#include "uvsched/task.h"

typedef struct {
  /* Any thread. Relaxed: it only picks the one caller who goes on, and that
   * caller's post orders the next two fields. */
  atomic_bool called;
  uvs_task_t task;
  uint64_t grace_ms;

  uvs_promise_t* promise;
  uvs_future_t* future;
  uv_timer_t timer;
  enum { UVS__REDIS_OPEN, UVS__REDIS_DRAINING, UVS__REDIS_LEAVING } stage;
  bool overdue;
  int status;
} uvs__redis_closing_t;

int uvs__redis_close_init(uvs_redis_t* node);
/* Moves a close along. True once it is over, and its own handle is closed. */
bool uvs__redis_close_step(uvs_redis_t* node);

#endif
