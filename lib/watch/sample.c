#include "watch/sample.h"

static int32_t state_of(uvs__life_t life, bool died, uint64_t beat) {
  if (life == UVS__DEGRADED)
    return UVS_THREAD_DEGRADED;
  if (life == UVS__VACANT)
    return UVS_THREAD_VACANT;
  if (died)
    return UVS_THREAD_DEAD;
  return beat % 2 == 1 ? UVS_THREAD_RUNNING : UVS_THREAD_IDLE;
}

uvs__sample_t uvs__sample_take(uvs__worker_t* worker) {
  /* A thread that outruns this many tries is in no run worth naming exactly. */
  enum { TRIES = 3 };
  uvs__spent_t spent = uvs__usage_read(&worker->usage);
  uvs__sample_t sample = {.busy_ns = spent.busy_ns, .cpu_ns = spent.cpu_ns};
  int tries = 0;

  do {
    sample.beat = uvs__stage_beat(&worker->stage);
    sample.label = uvs__stage_label(&worker->stage);
  } while (sample.beat != uvs__stage_beat(&worker->stage) && ++tries < TRIES);

  sample.state = state_of(uvs__worker_life(worker), spent.died, sample.beat);
  if (sample.state != UVS_THREAD_RUNNING)
    sample.label = NULL;

  /* Each wake-up comes with a pass of the loop, which is two beats. Relaxed: a
   * stale count passes for progress, which only puts a verdict off. */
  sample.progress =
      sample.beat -
      2 * atomic_load_explicit(&worker->lookout_wakes, memory_order_relaxed);
  return sample;
}

uvs_thread_info_t uvs__sample_describe(uvs__worker_t* worker) {
  uvs__sample_t sample = uvs__sample_take(worker);
  uint64_t since = uvs__stage_published_time(&worker->stage);
  uvs_thread_info_t info = {.index = worker->index,
                            .state = sample.state,
                            .label = sample.label,
                            .busy_us = sample.busy_ns / UVS__US,
                            .cpu_us = sample.cpu_ns / UVS__US};

  if (sample.state == UVS_THREAD_RUNNING)
    info.running_us = (uv_hrtime() - since) / UVS__US;
  return info;
}
