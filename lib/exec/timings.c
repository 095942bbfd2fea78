#include "exec/timings.h"

#include "exec/crew.h"

void uvs__timings_stamp(uvs__job_t* job) {
  /* An expiry gives the time of submission back in uvs__job_unwatch(). */
  if (job->reply == NULL || uvs__task_of(job)->expire_ms == 0)
    job->alarm.deadline = uv_hrtime();
}

/* A job that was waiting when a post ended, and that comes next with no pause,
 * starts then. That saves a clock read. After work it would not do: the reply
 * may have to wake another thread in between. */
static uint64_t start_time(const uvs__stage_t* stage, const uvs__job_t* job) {
  const uvs__timings_t* timings = stage->timings;

  if (timings->post_ended_beat == uvs__stage_beat(stage) &&
      timings->post_ended_at >= uvs__self.worker->spin.lingered_until &&
      timings->post_ended_at >= job->alarm.deadline)
    return timings->post_ended_at;
  return uv_hrtime();
}

static void record_wait(uvs__timings_t* timings,
                        const uvs__job_t* job,
                        uint64_t start) {
  uvs__crew_t* crew = job->executor->crew;
  uint64_t wait = start - uvs__earlier(job->alarm.deadline, start);

  uvs__histogram_record(&timings->wait, wait);
  if (wait > crew->patience.ms[job->level] * UVS__MS)
    uvs__crew_count(crew, UVS__OVERDUE + job->level, 1);
}

uint64_t uvs__timings_begin(uvs__stage_t* stage, uvs__job_t* job) {
  uint64_t start = start_time(stage, job);

  if (!(job->flags & UVS__JOB_RESUMES))
    record_wait(stage->timings, job, start);
  uvs__stage_publish_time(stage, start);
  return start;
}

void uvs__timings_end_post(uvs__stage_t* stage, uint64_t start) {
  uvs__timings_t* timings = stage->timings;

  timings->post_ended_at = uv_hrtime();
  timings->post_ended_beat = uvs__stage_beat(stage);
  uvs__histogram_record(&timings->run, timings->post_ended_at - start);
}

void uvs__timings_end_work(uvs__stage_t* stage, uint64_t start, int status) {
  uvs__histogram_record(&stage->timings->run, uv_hrtime() - start);
  uvs__job_unflag(stage->job, UVS__JOB_RESUMES);
  if (status == UVS_YIELD)
    stage->job->flags |= UVS__JOB_RESUMES;
}
