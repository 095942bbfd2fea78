#include "support/probe.h"

#include "support/system.h"

place_t place_here(void) {
  static atomic_int order;

  /* Relaxed, so that it orders nothing that the library should have. */
  return (place_t){
      .thread = uv_thread_self(),
      .thread_id = own_thread_id(),
      .index = uvs_current_thread(),
      .executor = uvs_current(),
      .loop = uvs_current_loop(),
      .context = uvs_context(),
      .time = uv_hrtime(),
      .order = atomic_fetch_add_explicit(&order, 1, memory_order_relaxed) + 1,
  };
}

int on_this_thread(const place_t* place) {
  return place->thread_id == own_thread_id();
}

int probe_work(uvs_task_t* task) {
  probe_t* probe = (probe_t*) task;
  latch_t* gate = probe->gate;
  int until_cancelled = probe->until_cancelled;
  int result = probe->result;

  /* A posted probe may be gone as soon as it is counted. */
  probe->work = place_here();
  probe->works++;
  if (gate != NULL)
    latch_wait(gate);
  if (until_cancelled)
    WAIT_UNTIL(uvs_cancelled(task));
  return result;
}

void probe_done(uvs_task_t* task, int status) {
  probe_t* probe = (probe_t*) task;

  probe->done = place_here();
  probe->status = status;
  probe->dones++;
}

static void probe_posted(uvs_task_t* task) {
  probe_work(task);
}

int probe_post(uvs_executor_t* executor, probe_t* probe) {
  return uvs_post(executor, &probe->task, probe_posted);
}

int probe_submit(uvs_executor_t* executor, probe_t* probe) {
  return uvs_submit(executor, &probe->task, probe_work, probe_done);
}

int probe_schedule(uvs_executor_t* executor,
                   probe_t* probe,
                   uint64_t delay_ms) {
  return uvs_schedule(executor, &probe->task, probe_work, probe_done, delay_ms);
}
