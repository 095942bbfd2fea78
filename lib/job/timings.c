#include "job/timings.h"

void uvs__timings_stamp(uvs__job_t* job) {
  /* With an expiry, uvs__expiry_remove() gives the time of submission back. */
  if (job->reply == NULL || uvs__task_of(job)->expire_ms == 0)
    job->alarm.deadline = uvs__engine_now(job->executor->engine);
}

static void record_wait(uvs__timings_t* timings,
                        const uvs__job_t* job,
                        uint64_t start) {
  uvs__engine_t* engine = job->executor->engine;
  uint64_t wait = start - uvs__earlier(job->alarm.deadline, start);

  uvs__histogram_record(&timings->wait, wait);
  if (wait > engine->config.max_wait.ms[job->level] * UVS__MS)
    uvs__engine_count(engine, UVS__OVERDUE + job->level, 1);
}

/* A job that was waiting when a post ended, and that comes next, starts then.
 * That saves a clock read. After work it would not do, as the reply may have to
 * wake another thread in between. */
uint64_t uvs__timings_begin(uvs__timings_t* timings, const uvs__job_t* job) {
  uint64_t start = timings->post_ended_at >= job->alarm.deadline
                       ? timings->post_ended_at
                       : uvs__engine_now(uvs__self.engine);

  timings->post_ended_at = 0;
  if (!(job->flags & UVS__JOB_RESUMES))
    record_wait(timings, job, start);
  return start;
}

void uvs__timings_end_post(uvs__timings_t* timings, uint64_t start) {
  timings->post_ended_at = uvs__engine_now(uvs__self.engine);
  uvs__histogram_record(&timings->run, timings->post_ended_at - start);
}

void uvs__timings_end_work(uvs__timings_t* timings,
                           uvs__job_t* job,
                           uint64_t start,
                           int status) {
  uvs__histogram_record(&timings->run,
                        uvs__engine_now(uvs__self.engine) - start);
  uvs__job_unflag(job, UVS__JOB_RESUMES);
  if (status == UVS_YIELD)
    job->flags |= UVS__JOB_RESUMES;
}
