#include "watch/host_usage.h"

#include "os/uv_private.h"

void uvs__host_usage_sample(uvs__host_usage_t* usage,
                            uv_loop_t* loop,
                            uint64_t lag) {
  uint64_t idle_time = uv_metrics_idle_time(loop);
  uint64_t now;

  uvs__lock(&usage->lock, UVS__LOCK_LEAF);
  now = uvs__now();
  uvs__peak_add(&usage->lag, lag, now);
  usage->spent.handles = uvs__uv_active_handles(loop);

  /* It stays 0 unless it is measured, and a loop that is made anew loses it. */
  if (usage->idle_time != 0 && idle_time >= usage->idle_time) {
    uint64_t elapsed = now - usage->sampled_at;

    usage->spent.busy_ns +=
        elapsed - uvs__earlier(idle_time - usage->idle_time, elapsed);
    usage->spent.has_busy_time = true;
  }
  usage->sampled_at = now;
  usage->idle_time = idle_time;
  uvs__unlock(&usage->lock);
}

uvs__host_spent_t uvs__host_usage_read(uvs__host_usage_t* usage, uint64_t lag) {
  uvs__host_spent_t spent;

  uvs__lock(&usage->lock, UVS__LOCK_LEAF);
  usage->spent.lag_ns = uvs__peak_add(&usage->lag, lag, uvs__now());
  spent = usage->spent;
  uvs__unlock(&usage->lock);
  return spent;
}
