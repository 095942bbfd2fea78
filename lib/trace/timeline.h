/* Makes spans of the threads' events, and finds where each run came from. */
#ifndef UVS_TRACE_TIMELINE_H
#define UVS_TRACE_TIMELINE_H

#include "trace/rings.h"

typedef struct uvs__span_s uvs__span_t;

struct uvs__span_s {
  const uvs__track_t* track;
  const uvs__trace_event_t* event; /* that began it */
  const uvs__trace_event_t* last;  /* that ended it; NULL if none has */
  uvs__span_t* parent;
  uint64_t begin;
  uint64_t end;

  const uvs__span_t* source; /* which handed the job on to it, or NULL */
  uint64_t waited_since;     /* before `begin`, or else UVS__NEVER */
  uint64_t flow;             /* the same along one chain of sources; or 0 */
  bool has_successor;
};

typedef struct {
  uvs__span_t* spans;
  size_t count;
} uvs__timeline_t;

/* It points into `copy`. uvs__free() its spans, after UV_ENOMEM too. */
int uvs__timeline_make(uvs__timeline_t* timeline,
                       const uvs__trace_copy_t* copy);

#endif
