/* All that differs between the modes: where work runs and connections live. */
#ifndef FILESERVER_MODE_H
#define FILESERVER_MODE_H

#include <uvsched.h>

#include "options.h"

typedef struct job_s job_t;

/* One compression. Zero it, then fill in the first three members. */
struct job_s {
  void* data;
  void (*done)(job_t* job, int status);
  uv_buf_t input;
  uv_buf_t output; /* the caller frees it, whatever the status */

  uvs_task_t task;
  uv_work_t work;
  int work_status;
};

/* `on_shutdown` runs on each private loop after mode_close(). */
int mode_open(const options_t* options, uvs_thread_cb on_shutdown);
void mode_close(void);

/* Unless this fails (UV_EAGAIN: the queue is full), `job->done` runs once on
 * `loop`, which is the caller's. */
int mode_start_job(uv_loop_t* loop, job_t* job);
/* At most once, before `job->done`, which gets UV_ECANCELED if in time. */
void mode_cancel_job(job_t* job);

/* Where a connection of the calling loop should move to, or NULL to stay. */
uvs_executor_t* mode_destination(int heavy);

#endif
