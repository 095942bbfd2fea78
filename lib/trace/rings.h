/* The recorder's memory: a ring of events for each thread, made at its first.
 *
 * A ring has a spinlock, which only a reader or a new start ever contends for.
 * A thread may come to take that lock at any time, so a ring's head is never
 * freed; it goes to another thread instead. */
#ifndef UVS_TRACE_RINGS_H
#define UVS_TRACE_RINGS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/time.h"
#include "os/compiler.h"
#include "trace/event.h"

/* On a cache line of its own, as every hook reads it. */
typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(bool) on;
} uvs__trace_switch_t;

extern uvs__trace_switch_t uvs__trace_switch;

static inline bool uvs__trace_on(void) {
  /* Relaxed: the locks guard the data, and an event more or less is harmless.
   */
  return UVS__UNLIKELY(
      atomic_load_explicit(&uvs__trace_switch.on, memory_order_relaxed));
}

/* Adds a blank event to the calling thread's ring, at `time` or just after the
 * one before it. Unless that is NULL, fill it in and call uvs__trace_commit().
 */
uvs__trace_event_t* uvs__trace_append(uvs__trace_kind_t kind, uint64_t time);
void uvs__trace_commit(void);

/* Cuts it short between two characters. NULL becomes "". */
static inline void uvs__trace_copy_text(char to[UVS__TRACE_TEXT_SIZE],
                                        const char* from) {
  size_t length = 0;

  for (; from != NULL && from[length] != '\0'; length++) {
    if (length == UVS__TRACE_TEXT_SIZE - 1) {
      while (length > 0 && ((unsigned char) from[length] & 0xC0) == 0x80)
        length--;
      break;
    }
    to[length] = from[length];
  }
  to[length] = '\0';
}

/* A copy of one thread's ring. */
typedef struct {
  uint64_t id;
  char name[UVS__TRACE_TEXT_SIZE];
  uint64_t until; /* when it was copied, stopped, or its thread ended */
  uint64_t lost;  /* events that were overwritten, or found no memory */
  uvs__trace_event_t* events; /* the oldest first, each later than the last */
  size_t count;
} uvs__track_t;

typedef struct {
  uint64_t started_at; /* no event is earlier */
  uvs__track_t* tracks;
  size_t count;
} uvs__trace_copy_t;

/* Free it after UV_ENOMEM too. */
int uvs__trace_copy(uvs__trace_copy_t* copy);
void uvs__trace_copy_free(uvs__trace_copy_t* copy);

#endif
