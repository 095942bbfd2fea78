#include "watch/alerts.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/time.h"

static const char* label_of(const uvs__record_t* record) {
  const char* label = record->sample.label;

  return label != NULL ? label : "a task with no label";
}

static const char* activity_of(const uvs__record_t* record) {
  return uvs__record_computing(record) ? "computing" : "blocked";
}

void uvs__alert_slow(const uvs__reporter_t* reporter,
                     int thread,
                     const uvs__record_t* record,
                     const char* subject,
                     uint64_t now) {
  uvs_event_t event = {.kind = UVS_EVENT_SLOW_TASK,
                       .level = UVS_LEVEL_WARN,
                       .thread = thread,
                       .label = record->sample.label,
                       .elapsed_us = (now - record->first_seen) / UVS__US};

  uvs__report(reporter,
              event,
              "thread %d has been running %s%s%s%s for %" PRIu64
              " ms and is %s (%u%% CPU); %s, or raise task_timeout_ms",
              thread,
              label_of(record),
              *subject != '\0' ? " on \"" : "",
              subject,
              *subject != '\0' ? "\"" : "",
              event.elapsed_us / 1000,
              activity_of(record),
              record->cpu_percent,
              uvs__record_computing(record)
                  ? "look for an endless loop, split the work with UVS_YIELD"
                  : "look for a lock or I/O that has no timeout");
}

static void dump_thread(uvs__text_t* out,
                        const uvs__record_t* record,
                        uint64_t now) {
  static const char* const states[] = {[UVS_THREAD_VACANT] = "vacant",
                                       [UVS_THREAD_IDLE] = "idle",
                                       [UVS_THREAD_DEAD] = "dead",
                                       [UVS_THREAD_DEGRADED] = "degraded"};

  if (record->sample.state != UVS_THREAD_RUNNING)
    uvs__text_add(out, states[record->sample.state]);
  else
    uvs__text_printf(out,
                     "%s in %s for %" PRIu64 " ms",
                     activity_of(record),
                     label_of(record),
                     (now - record->first_seen) / UVS__MS);
}

/* NULL if memory is short. */
static char* dump(const uvs__record_t* records, int count, uint64_t now) {
  uvs__text_t text = {0};

  for (int i = 0; i < count; i++) {
    uvs__text_printf(&text, "%sthread %d: ", i > 0 ? ", " : "", i);
    dump_thread(&text, &records[i], now);
  }
  return uvs__text_finish(&text);
}

void uvs__alert_deadlock(const uvs__reporter_t* reporter,
                         const uvs__record_t* records,
                         int count,
                         uint64_t queue_depth,
                         uint64_t now) {
  uvs_event_t event = {.kind = UVS_EVENT_DEADLOCK_SUSPECTED,
                       .level = UVS_LEVEL_ERROR,
                       .thread = -1};
  char* threads = dump(records, count, now);
  uint64_t stuck = UVS__NEVER;

  for (int i = 0; i < count; i++) {
    if (uvs__record_slow(&records[i]))
      stuck = uvs__earlier(stuck, now - records[i].first_seen);
  }

  event.elapsed_us = stuck / UVS__US;
  uvs__report(reporter,
              event,
              "suspected deadlock: no thread makes progress, and the queue "
              "depth is %" PRIu64
              " (%s); look for locks taken in different orders, or a task that "
              "waits for another task",
              queue_depth,
              threads != NULL ? threads : "no memory to list the threads");
  uvs__free(threads);
}

void uvs__alert_host_stalled(const uvs__reporter_t* reporter, uint64_t lag) {
  uvs_event_t event = {.kind = UVS_EVENT_HOST_STALLED,
                       .level = UVS_LEVEL_ERROR,
                       .thread = -1,
                       .elapsed_us = lag / UVS__US};

  uvs__report(reporter,
              event,
              "the host loop has not run for %" PRIu64
              " ms, so its `done` callbacks and the watchdog wait; look for a "
              "callback that blocks it, and move that work to the scheduler",
              lag / UVS__MS);
}
