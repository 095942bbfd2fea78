#include "watch/verdict.h"

#include "base/time.h"

/* A uv_timer_t is exact to a millisecond at each end. */
#define TIMER_SLACK_NS (2 * UVS__MS)
/* Long enough for a thread that shares its CPU to have had a turn. */
#define CPU_WINDOW_NS (100 * UVS__MS)

void uvs__observer_look(uvs__observer_t* observer,
                        uint64_t period,
                        uint64_t now) {
  uint64_t gap = now - observer->now;
  bool late = observer->now != 0 && gap > period + period / 4 + TIMER_SLACK_NS;

  if (late && !observer->never_late)
    observer->credit = observer->late ? period : 0;
  else
    observer->credit = gap;
  observer->now = now;
  observer->late = late;
}

static void measure_cpu(uvs__record_t* record) {
  uint64_t window = record->age - record->window_age;
  uint64_t used = record->sample.cpu_ns - record->window_cpu_ns;
  bool full = window >= CPU_WINDOW_NS;

  /* A part of a window is only better than none. */
  if (window > 0 && (full || record->window_age == 0))
    record->cpu_percent = (unsigned) uvs__earlier(100 * used / window, 100);
  if (full) {
    record->window_age = record->age;
    record->window_cpu_ns = record->sample.cpu_ns;
  }
}

void uvs__judge_thread(uvs__record_t* record,
                       const uvs__observer_t* observer,
                       uvs__sample_t sample,
                       uint64_t timeout) {
  bool progressed = sample.progress != record->sample.progress;
  bool was_slow = uvs__record_slow(record);

  if (sample.state != UVS_THREAD_RUNNING ||
      record->sample.state != UVS_THREAD_RUNNING ||
      sample.sequence != record->sample.sequence) {
    *record = (uvs__record_t){.sample = sample,
                              .progressed = progressed,
                              .first_seen = observer->now,
                              .window_cpu_ns = sample.cpu_ns};
    return;
  }

  record->sample = sample;
  record->verdict = UVS__NO_NEWS;
  record->progressed = false;
  record->age += observer->credit;
  measure_cpu(record);
  if (record->age < (was_slow ? 2 * record->reported_age : timeout))
    return;

  record->reported_age = record->age;
  record->verdict = was_slow ? UVS__STILL_SLOW : UVS__SLOW;
}

static bool no_thread_progresses(const uvs__record_t* records,
                                 int count,
                                 bool work_waits) {
  int slow = 0;
  int present = 0;

  for (int i = 0; i < count; i++) {
    if (records[i].progressed)
      return false;
    slow += uvs__record_slow(&records[i]);
    present += records[i].sample.state != UVS_THREAD_VACANT &&
               records[i].sample.state != UVS_THREAD_DEGRADED;
  }
  return slow >= 2 || (slow == 1 && present == 1 && work_waits);
}

bool uvs__judge_deadlock(int64_t* still_ticks,
                         const uvs__record_t* records,
                         int count,
                         bool work_waits,
                         int32_t confirm_ticks) {
  *still_ticks =
      no_thread_progresses(records, count, work_waits) ? *still_ticks + 1 : 0;
  return *still_ticks == confirm_ticks;
}
