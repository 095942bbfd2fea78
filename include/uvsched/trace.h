/* A flight recorder for the whole process: what ran on which thread, how long
 * it waited, and who submitted it. Any thread may call these, a task too. */
#ifndef UVSCHED_TRACE_H
#define UVSCHED_TRACE_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Forgets the last trace, and starts to record. Each thread keeps its latest
 * `events_per_thread` events (0: 16384) of 96 bytes; a post makes three, and a
 * task with a `done` five. A forked child goes on recording, with no events of
 * its parent's.
 *   UV_EALREADY  it is recording
 *   UV_EINVAL    more than 16777216 events
 *   UV_EAGAIN    the process has no thread-local key left */
UVS_EXTERN int uvs_trace_start(size_t events_per_thread);
/* Stops recording, and keeps the events. */
UVS_EXTERN void uvs_trace_stop(void);
/* Stops recording, and frees the events. */
UVS_EXTERN void uvs_trace_clear(void);

/* The events, in the JSON trace format that Perfetto opens; also while it
 * records. The text is well-formed UTF-8 and ends with a NUL, which `len` does
 * not count. uvs_free() `text->base`. UV_ENOMEM leaves `text` empty. */
UVS_EXTERN int uvs_trace_json(uv_buf_t* text);

#ifdef __cplusplus
}
#endif

#endif
