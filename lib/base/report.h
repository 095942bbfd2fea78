/* Raising events. Call these with no lock held. */
#ifndef UVS_BASE_REPORT_H
#define UVS_BASE_REPORT_H

#include <stdarg.h>

#include "uvsched/event.h"

#define UVS__PRINTF(string, first) \
  __attribute__((format(printf, string, first)))

typedef struct {
  const char* name;
  uvs_event_cb on_event; /* or NULL */
  void* data;
} uvs__reporter_t;

/* Fills in the event's `sched_name` and `message`, and raises it. */
void uvs__report(const uvs__reporter_t* reporter,
                 uvs_event_t event,
                 const char* format,
                 ...) UVS__PRINTF(3, 4);
void uvs__vreport(const uvs__reporter_t* reporter,
                  uvs_event_t event,
                  const char* format,
                  va_list args) UVS__PRINTF(3, 0);

#endif
