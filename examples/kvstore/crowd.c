#include "crowd.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

#include "shared/program.h"

enum { JOB_MS = 20 };

static atomic_bool stopping;

static void block(uv_work_t* job) {
  (void) job;
  if (!stopping)
    uv_sleep(JOB_MS);
}

static void queue_job(uv_work_t* job, int last_status) {
  (void) last_status;
  if (stopping)
    free(job);
  else
    uv_queue_work(uv_default_loop(), job, block, queue_job);
}

void crowd_start(int jobs) {
  for (int i = 0; i < jobs; i++)
    queue_job(allocated(malloc(sizeof(uv_work_t))), 0);
}

void crowd_stop(void) {
  stopping = 1;
}
