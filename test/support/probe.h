/* A task that records where and how its callbacks ran. */
#ifndef TEST_SUPPORT_PROBE_H
#define TEST_SUPPORT_PROBE_H

#include <uvsched.h>

#include "support/wait.h"

typedef struct {
  uv_thread_t thread;
  uint64_t
      thread_id; /* which, unlike a handle on Windows, is not soon reused */
  int index;     /* uvs_current_thread() */
  uvs_executor_t* executor; /* uvs_current() */
  uv_loop_t* loop;          /* uvs_current_loop() */
  uint64_t context;         /* uvs_context() */
  uint64_t time;            /* uv_hrtime() */
  int order;                /* from 1, over all the probes' callbacks */
} place_t;

/* Zero it before use. */
typedef struct {
  uvs_task_t task;

  /* What the work does. */
  latch_t* gate;       /* if set, blocks until it opens */
  int until_cancelled; /* if set, blocks until uvs_cancelled() */
  int result;

  /* What happened. Each counter is raised after the fields below it are set. */
  atomic_int works; /* calls of the work or post callback that have begun */
  place_t work;
  atomic_int dones;
  place_t done;
  int status;
} probe_t;

int probe_post(uvs_executor_t* executor, probe_t* probe);
int probe_submit(uvs_executor_t* executor, probe_t* probe);
int probe_schedule(uvs_executor_t* executor, probe_t* probe, uint64_t delay_ms);

/* For the other calls that take a task: pass &probe->task and these. */
int probe_work(uvs_task_t* task);
void probe_done(uvs_task_t* task, int status);

place_t place_here(void);
int on_this_thread(const place_t* place);

#endif
