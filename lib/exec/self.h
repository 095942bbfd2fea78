/* What the calling thread is to the library. */
#ifndef UVS_EXEC_SELF_H
#define UVS_EXEC_SELF_H

#include "base/inbox.h"
#include "base/list.h"
#include "os/thread.h"
#include "uvsched/base.h"

typedef struct uvs__crew_s uvs__crew_t;
typedef struct uvs__loop_s uvs__loop_t;
typedef struct uvs__worker_s uvs__worker_t;

typedef struct {
  uvs__worker_t* worker;   /* on a private thread */
  uvs_executor_t* running; /* there, the executor whose callback this is */
  uv_loop_t* loop; /* its private loop, also after it has stopped serving */
  uvs__loop_t* attached;
  uvs__list_t loops;              /* the loop executors that it runs */
  const uvs__crew_t* overflowing; /* whose full queue it is dealing with */
  uvs__trail_t trail;
} uvs__self_t;

extern UVS__THREAD_LOCAL uvs__self_t uvs__self;

#endif
