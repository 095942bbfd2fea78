/* Raising events. Call these with no lock held. */
#ifndef UVS_BASE_REPORT_H
#define UVS_BASE_REPORT_H

#include <stdatomic.h>
#include <stdbool.h>

#include "os/compiler.h"
#include "uvsched/event.h"

typedef struct {
  const char* name;
  uvs_event_cb on_event; /* or NULL */
  void* data;
} uvs__reporter_t;

/* Fills in the event's `sched_name` and `message`, and raises it. The message
 * is one line of well-formed UTF-8, whatever the arguments hold. `format` has
 * no backslash of its own. */
void uvs__report(const uvs__reporter_t* reporter,
                 uvs_event_t event,
                 const char* format,
                 ...) UVS__PRINTF(3, 4);

/* Keeps an event that could come in floods to one a second. Zero is fresh. */
typedef struct {
  _Atomic(uint64_t) next_at;
} uvs__throttle_t;

bool uvs__throttle_allows(uvs__throttle_t* throttle, uint64_t now);

#endif
