#include "exec/usage.h"

#include <uv.h>

static uint64_t busy_until(const uvs__usage_t* usage, uint64_t now) {
  return usage->past.busy_ns +
         (usage->awake_since != 0 ? now - usage->awake_since : 0);
}

static uvs__spent_t spent_so_far(const uvs__usage_t* usage) {
  uvs__spent_t spent = usage->past;

  if (usage->has_thread) {
    spent.busy_ns = busy_until(usage, uv_hrtime());
    spent.cpu_ns += uvs__cpu_clock_read(usage->clock);
  }
  return spent;
}

uint64_t uvs__usage_begin(uvs__usage_t* usage) {
  uvs__lock(&usage->lock);
  usage->has_thread = true;
  usage->clock = uvs__cpu_clock_self();
  usage->awake_since = 0;
  usage->past.died = false;
  uvs__unlock(&usage->lock);
  return uvs__usage_set_awake(usage, true);
}

uint64_t uvs__usage_set_awake(uvs__usage_t* usage, bool awake) {
  uint64_t now;

  uvs__lock(&usage->lock);
  now = uv_hrtime();
  usage->past.busy_ns = busy_until(usage, now);
  usage->awake_since = awake ? now : 0;
  uvs__unlock(&usage->lock);
  return now;
}

void uvs__usage_end(uvs__usage_t* usage, bool died) {
  uvs__lock(&usage->lock);
  usage->past = spent_so_far(usage);
  usage->past.died |= died;
  usage->has_thread = false;
  uvs__unlock(&usage->lock);
}

uvs__spent_t uvs__usage_read(uvs__usage_t* usage) {
  uvs__spent_t spent;

  uvs__lock(&usage->lock);
  spent = spent_so_far(usage);
  uvs__unlock(&usage->lock);
  return spent;
}
