/* One of libuv's requests, run on an executor in place of libuv's pool, and
 * answered on its loop. */
#ifndef UVS_ADAPT_REQUEST_H
#define UVS_ADAPT_REQUEST_H

#include <stdbool.h>

#include "uvsched/task.h"

typedef struct uvs__request_s uvs__request_t;

/* Its maker embeds it, zeroes it, and fills in all but the rest of `task` and
 * the last two. */
struct uvs__request_s {
  uvs_task_t task;     /* with a label */
  uv_req_t* req;       /* the user's, with its type set */
  const char* subject; /* a path or a host name for reports, or NULL */
  uintptr_t callback;  /* the user's, which tells reports whose it is */
  void (*work)(uvs__request_t* request); /* on the executor */
  /* On the loop, with 0 or why `work` did not run. It frees the request. */
  void (*done)(uvs__request_t* request, int status);
  void** pointer; /* to this, in `req` */
  bool cancelled; /* for uvs_cancel_req() */
};

/* On the loop's thread. Until `done`, it keeps the loop alive, and the parts of
 * `req` that libuv's pool would use are its own. After an error no callback
 * runs. */
int uvs__request_submit(uvs__request_t* request,
                        uvs_executor_t* executor,
                        uv_loop_t* loop);

/* The same with a task's own work in place of `work`, and with no `subject`.
 * `task.data` is the maker's. */
int uvs__request_submit_task(uvs__request_t* request,
                             uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uvs_work_cb work);

#endif
