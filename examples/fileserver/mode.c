#include "mode.h"

#include "compress.h"

static server_mode_t mode;
static move_t move;
static uvs_sched_t* sched;

static int task_run(uvs_task_t* task) {
  job_t* job = task->data;
  return compress_zstd(job->input, &job->output, task);
}

static void task_done(uvs_task_t* task, int status) {
  job_t* job = task->data;
  job->done(job, status);
}

static void work_run(uv_work_t* work) {
  job_t* job = work->data;
  job->work_status = compress_zstd(job->input, &job->output, NULL);
}

static void work_done(uv_work_t* work, int status) {
  job_t* job = work->data;
  job->done(job, status != 0 ? status : job->work_status);
}

/* The choice of mode. */
int mode_start_job(uv_loop_t* loop, job_t* job) {
  switch (mode) {
    case MODE_INLINE: /* Everything on this loop waits for it. */
      job->done(job, compress_zstd(job->input, &job->output, NULL));
      return 0;

    case MODE_THREADPOOL: /* Every uv_fs_*() of the process queues behind it. */
      job->work.data = job;
      return uv_queue_work(loop, &job->work, work_run, work_done);

    default: /* Only other compressions wait for it. */
      job->task = (uvs_task_t){.data = job, .label = "compress"};
      return uvs_submit(uvs_pool(sched), &job->task, task_run, task_done);
  }
}

void mode_cancel_job(job_t* job) {
  if (mode == MODE_THREADPOOL)
    uv_cancel((uv_req_t*) &job->work);
  else
    uvs_cancel(&job->task);
}

uvs_executor_t* mode_destination(int heavy) {
  static uint64_t turn; /* Only the default loop gets as far as using it. */

  if (uvs_current_thread() >= 0)
    return NULL;
  if (move == MOVE_ALL || (move == MOVE_HEAVY && heavy))
    return uvs_worker(sched, turn++);
  return NULL;
}

int mode_open(const options_t* options, uvs_thread_cb on_shutdown) {
  const uvs_options_t sched_options = {
      .name = "fileserver",
      .flags = UVS_TIMINGS,
      .queue_capacity = 256,
      .full_policy = UVS_FULL_REJECT,
      .on_shutdown = on_shutdown,
      .on_event = uvs_log_stderr,
  };

  mode = options->mode;
  move = options->move;
  if (mode == MODE_INLINE || mode == MODE_THREADPOOL)
    return 0;
  return uvs_sched_create(&sched, &sched_options);
}

void mode_close(void) {
  /* No deadline is needed: each connection cancels its task as it closes. */
  if (sched != NULL)
    uvs_sched_close(sched, UVS_FOREVER, NULL, NULL);
}
