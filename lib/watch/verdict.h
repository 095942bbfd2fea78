/* The watchdog's judgement, as a function of samples and time alone.
 *
 * Threads read no clock for the watchdog, so a run's age is the time for which
 * it has been seen: never more than the truth. Zero is a fresh state for each
 * of these structs. */
#ifndef UVS_WATCH_VERDICT_H
#define UVS_WATCH_VERDICT_H

#include <stdbool.h>

#include "uvsched/metrics.h"

typedef struct {
  int32_t state; /* a UVS_THREAD_* */
  uint64_t thread_id;
  const char* label;
  uintptr_t function;
  uint64_t context;
  uint64_t sequence; /* the same throughout one run, and never again */
  uint64_t progress; /* changes whenever the thread does anything of use */
  uint64_t busy_ns;
  uint64_t cpu_ns;
} uvs__sample_t;

/* An observer who means to look once in each period. */
typedef struct {
  uint64_t now;
  uint64_t credit; /* how much of the time since the last look counts */
  bool late;
  bool never_late; /* on a manual clock, where every gap is meant */
} uvs__observer_t;

/* A look that comes late may come after the whole process was stopped, so the
 * time before it does not count. If the last was late as well, the observer is
 * merely busy, and one period counts. */
void uvs__observer_look(uvs__observer_t* observer,
                        uint64_t period,
                        uint64_t now);

typedef enum {
  UVS__NO_NEWS,
  UVS__SLOW,      /* once for a run */
  UVS__STILL_SLOW /* and then each time that its age has doubled */
} uvs__verdict_t;

/* What is known of a thread, and of the run that it is in. */
typedef struct {
  uvs__sample_t sample;   /* the latest */
  uvs__verdict_t verdict; /* on it */
  bool progressed;        /* since the one before */

  uint64_t first_seen;
  uint64_t age;
  uint64_t reported_age; /* 0 until it is slow */

  unsigned cpu_percent; /* of late */
  uint64_t window_age;
  uint64_t window_cpu_ns;
} uvs__record_t;

void uvs__judge_thread(uvs__record_t* record,
                       const uvs__observer_t* observer,
                       uvs__sample_t sample,
                       uint64_t timeout);

static inline bool uvs__record_slow(const uvs__record_t* record) {
  return record->reported_age != 0;
}

/* The bar is low, as a thread may be sharing its CPU with many. */
static inline bool uvs__record_computing(const uvs__record_t* record) {
  return record->cpu_percent >= 10;
}

/* Call it on each tick, after judging the threads. True once for a standstill,
 * when `*still_ticks` reaches `confirm_ticks`. */
bool uvs__judge_deadlock(int64_t* still_ticks,
                         const uvs__record_t* records,
                         int count,
                         bool work_waits,
                         int32_t confirm_ticks);

#endif
