#include "trace/hooks.h"

#include "engine/engine.h"

static void describe_job(uvs__trace_event_t* event, uvs__job_t* job) {
  event->job = (uintptr_t) job;
  event->context = job->context;
  uvs__trace_copy_text(event->label, uvs__task_of(job)->label);
}

static uint8_t first_callback(const uvs__job_t* job) {
  if (job->reply == NULL)
    return UVS__TRACE_POST;
  return job->work != NULL ? UVS__TRACE_WORK : UVS__TRACE_DONE;
}

void uvs__trace_record_job(uvs__trace_kind_t kind,
                           uvs__job_t* job,
                           int status) {
  uvs__trace_event_t* event = uvs__trace_append(kind, uvs__now());

  if (event == NULL)
    return;

  describe_job(event, job);
  event->status = status;
  if (kind == UVS__TRACE_DROP)
    event->next = UVS__TRACE_DONE;
  else if (kind != UVS__TRACE_REFUSE)
    event->next = first_callback(job);
  uvs__trace_commit();
}

void uvs__trace_record_schedule(uvs__job_t* job, uint64_t deadline) {
  uvs__trace_event_t* event =
      uvs__trace_append(UVS__TRACE_SCHEDULE, uvs__now());

  if (event == NULL)
    return;

  describe_job(event, job);
  event->next = first_callback(job);
  event->due =
      uvs__clock_wake_time(uvs__engine_clock(job->executor->engine), deadline);
  uvs__trace_commit();
}

void uvs__trace_record_run(uvs__trace_kind_t kind,
                           uvs__job_t* job,
                           uint64_t since) {
  uvs__trace_event_t* event =
      uvs__trace_append(kind, since == 0 ? uvs__now() : since);

  if (event == NULL)
    return;

  describe_job(event, job);
  if (kind == UVS__TRACE_DONE)
    event->status = job->status;
  uvs__trace_commit();
}

void uvs__trace_record_return(const uvs__job_t* job, int status) {
  uvs__trace_event_t* event = uvs__trace_append(UVS__TRACE_END, uvs__now());

  if (event == NULL)
    return;

  event->job = (uintptr_t) job;
  event->status = status;
  event->next = status == UVS_YIELD ? UVS__TRACE_WORK : UVS__TRACE_DONE;
  uvs__trace_commit();
}

void uvs__trace_record_mark(uvs__trace_kind_t kind,
                            bool read_clock,
                            uint64_t since) {
  if (uvs__trace_append(kind, read_clock ? uvs__now() : since) != NULL)
    uvs__trace_commit();
}

static void record_idle_time(uvs__trace_kind_t kind,
                             uint64_t time,
                             uint64_t idle) {
  uvs__trace_event_t* event = uvs__trace_append(kind, time);

  if (event == NULL)
    return;

  event->idle = idle;
  uvs__trace_commit();
}

void uvs__trace_record_poll(uv_loop_t* loop, bool begins) {
  uint64_t idle = uv_metrics_idle_time(loop);

  record_idle_time(UVS__TRACE_END, uvs__now(), idle);
  record_idle_time(begins ? UVS__TRACE_POLL : UVS__TRACE_LOOP, 0, idle);
}
