/* UVS_TIMINGS: how long a private thread's tasks waited, and how long they ran.
 * A job waits from its `alarm.deadline`: a timer's due time, or a stamp. */
#ifndef UVS_EXEC_TIMINGS_H
#define UVS_EXEC_TIMINGS_H

#include "base/histogram.h"
#include "exec/job.h"
#include "os/cpu.h"

struct uvs__timings_s {
  _Alignas(UVS__CACHE_LINE) uint64_t post_ended_at;
  uint64_t post_ended_beat;
  uvs_histogram_t wait;
  uvs_histogram_t run;
};

/* For the submitter, before the job is admitted. */
void uvs__timings_stamp(uvs__job_t* job);

/* For the thread that runs it. The first returns the start, for the others. */
uint64_t uvs__timings_begin(uvs__stage_t* stage, uvs__job_t* job);
void uvs__timings_end_post(uvs__stage_t* stage, uint64_t start);
void uvs__timings_end_work(uvs__stage_t* stage, uint64_t start, int status);

#endif
