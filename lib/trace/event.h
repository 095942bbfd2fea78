/* What a thread records. A job has no room for the recorder, so events know it
 * only by its address, and timeline.c works out which belong together. */
#ifndef UVS_TRACE_EVENT_H
#define UVS_TRACE_EVENT_H

#include <stdint.h>

typedef enum {
  UVS__TRACE_NOTHING,

  /* These begin a span, which lasts until the END that matches it. */
  UVS__TRACE_POST,
  UVS__TRACE_WORK,
  UVS__TRACE_DONE,
  UVS__TRACE_JOBS, /* a loop executor's share of a pass of its loop */
  UVS__TRACE_LOOP, /* a private loop's pass, or its part before the poll */
  UVS__TRACE_POLL, /* the rest of that pass, with the sleep at its start */
  UVS__TRACE_END,

  /* These take no time. */
  UVS__TRACE_SUBMIT,
  UVS__TRACE_SCHEDULE,
  UVS__TRACE_DROP,
  UVS__TRACE_REFUSE
} uvs__trace_kind_t;

enum { UVS__TRACE_TEXT_SIZE = 58 };

typedef struct {
  uint64_t time;
  uintptr_t job;
  uint64_t context;
  union {
    uint64_t due;  /* SCHEDULE: in real time, or UVS__NEVER if not known */
    uint64_t idle; /* a POLL and its END: uv_metrics_idle_time() */
  };
  int32_t status;
  uint8_t kind;
  uint8_t
      next; /* if it hands the job on: POST, WORK or DONE, which is to run */
  /* A copy, as a service's name or a plugin's string may not outlast it. */
  char label[UVS__TRACE_TEXT_SIZE];
} uvs__trace_event_t;

_Static_assert(sizeof(uvs__trace_event_t) <= 96, "as uvsched/trace.h says");

#endif
