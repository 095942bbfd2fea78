/* UVS_TIMINGS: how long one private thread's tasks waited, and how long they
 * ran. A job waits from its `alarm.deadline`, which is a timer's due time or
 * the time of its submission. */
#ifndef UVS_JOB_TIMINGS_H
#define UVS_JOB_TIMINGS_H

#include "base/histogram.h"
#include "engine/engine.h"

typedef struct {
  /* When the thread's last call ended, if that was a post and the thread has
   * not paused since; otherwise 0. */
  _Alignas(UVS__CACHE_LINE) uint64_t post_ended_at;
  uvs_histogram_t wait;
  uvs_histogram_t run;
} uvs__timings_t;

/* For the submitter, before the job is queued. */
void uvs__timings_stamp(uvs__job_t* job);

/* For the thread that runs it. The first returns the start, for the next two.
 */
uint64_t uvs__timings_begin(uvs__timings_t* timings, const uvs__job_t* job);
void uvs__timings_end_post(uvs__timings_t* timings, uint64_t start);
void uvs__timings_end_work(uvs__timings_t* timings,
                           uvs__job_t* job,
                           uint64_t start,
                           int status);

/* The thread does something other than run the next job. `timings` may be NULL.
 */
static inline void uvs__timings_pause(uvs__timings_t* timings) {
  if (timings != NULL)
    timings->post_ended_at = 0;
}

#endif
