/* What the host loop's metrics are made from. Only its own thread may look at a
 * loop of the user's, so the watchdog's timer takes samples. */
#ifndef UVS_WATCH_HOST_USAGE_H
#define UVS_WATCH_HOST_USAGE_H

#include "base/peak.h"
#include "base/spinlock.h"

typedef struct {
  uint64_t lag_ns; /* the peak */
  uint64_t handles;
  uint64_t busy_ns;
  bool has_busy_time; /* the user has turned UV_METRICS_IDLE_TIME on */
} uvs__host_spent_t;

/* Zero is a fresh one. */
typedef struct {
  uvs__spinlock_t lock;
  uvs__host_spent_t spent;
  uvs__peak_t lag;
  uint64_t sampled_at;
  uint64_t idle_time; /* the loop's, at that time */
} uvs__host_usage_t;

/* For the host's thread, whose timer came `lag` late. */
void uvs__host_usage_sample(uvs__host_usage_t* usage,
                            uv_loop_t* loop,
                            uint64_t lag);
/* Any thread. `lag` is the present one. */
uvs__host_spent_t uvs__host_usage_read(uvs__host_usage_t* usage, uint64_t lag);

#endif
