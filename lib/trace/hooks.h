/* Where the rest of the library tells the recorder what happens. While that is
 * off, each hook is one load and one branch. Call them with no lock held from
 * the registry's on, and while the job is still the caller's.
 *
 * A task reads the clock for its submission, and for the end of each callback.
 * A callback is taken to start at the latest time that is known anyway, except
 * for a post that does not follow another job at once.
 */
#ifndef UVS_TRACE_HOOKS_H
#define UVS_TRACE_HOOKS_H

#include "queue/job.h"
#include "trace/rings.h"

void uvs__trace_record_job(uvs__trace_kind_t kind, uvs__job_t* job, int status);
void uvs__trace_record_schedule(uvs__job_t* job, uint64_t deadline);
void uvs__trace_record_run(uvs__trace_kind_t kind,
                           uvs__job_t* job,
                           uint64_t since);
void uvs__trace_record_return(const uvs__job_t* job, int status);
void uvs__trace_record_mark(uvs__trace_kind_t kind,
                            bool read_clock,
                            uint64_t since);
void uvs__trace_record_poll(uv_loop_t* loop, bool begins);

static inline void uvs__trace_submit(uvs__job_t* job) {
  if (uvs__trace_on())
    uvs__trace_record_job(UVS__TRACE_SUBMIT, job, 0);
}

static inline void uvs__trace_schedule(uvs__job_t* job, uint64_t deadline) {
  if (uvs__trace_on() && deadline != UVS__NEVER)
    uvs__trace_record_schedule(job, deadline);
}

static inline void uvs__trace_drop(uvs__job_t* job, int status) {
  if (uvs__trace_on())
    uvs__trace_record_job(UVS__TRACE_DROP, job, status);
}

static inline void uvs__trace_refuse(uvs__job_t* job, int err) {
  if (uvs__trace_on())
    uvs__trace_record_job(UVS__TRACE_REFUSE, job, err);
}

/* `since`, here and below, is the caller's latest reading of the real time, or
 * 0 if it has none. uvs__trace_end() must follow, but for work. */
static inline void uvs__trace_run(uvs__trace_kind_t kind,
                                  uvs__job_t* job,
                                  uint64_t since) {
  if (uvs__trace_on())
    uvs__trace_record_run(kind, job, since);
}

static inline void uvs__trace_work_end(const uvs__job_t* job, int status) {
  if (uvs__trace_on())
    uvs__trace_record_return(job, status);
}

static inline void uvs__trace_end(void) {
  if (uvs__trace_on())
    uvs__trace_record_mark(UVS__TRACE_END, true, 0);
}

/* Around a loop executor's callback. These read no clock. */

static inline void uvs__trace_jobs(uint64_t since) {
  if (uvs__trace_on())
    uvs__trace_record_mark(UVS__TRACE_JOBS, false, since);
}

static inline void uvs__trace_jobs_end(void) {
  if (uvs__trace_on())
    uvs__trace_record_mark(UVS__TRACE_END, false, 0);
}

/* A private loop's run is a LOOP span, until uvs__trace_end(). Each poll that
 * may block interrupts it. */

static inline void uvs__trace_loop(void) {
  if (uvs__trace_on())
    uvs__trace_record_mark(UVS__TRACE_LOOP, true, 0);
}

static inline void uvs__trace_poll(uv_loop_t* loop) {
  if (uvs__trace_on())
    uvs__trace_record_poll(loop, true);
}

static inline void uvs__trace_poll_end(uv_loop_t* loop) {
  if (uvs__trace_on())
    uvs__trace_record_poll(loop, false);
}

#endif
