/* The highest of some recent values. One is remembered for at least a window
 * and at most two, so a reader that looks once in a window misses none. Zero is
 * an empty one. */
#ifndef UVS_BASE_PEAK_H
#define UVS_BASE_PEAK_H

#include "base/time.h"

#define UVS__PEAK_WINDOW_NS (30000 * UVS__MS)

typedef struct {
  uint64_t window; /* the number of the latest that had a value */
  uint64_t in_window;
  uint64_t in_previous;
} uvs__peak_t;

/* Takes note of `value`, and returns the peak. `now` must not go back. */
static inline uint64_t uvs__peak_add(uvs__peak_t* peak,
                                     uint64_t value,
                                     uint64_t now) {
  uint64_t window = now / UVS__PEAK_WINDOW_NS;

  if (window != peak->window)
    *peak = (uvs__peak_t){
        .window = window,
        .in_previous = window == peak->window + 1 ? peak->in_window : 0};
  if (value > peak->in_window)
    peak->in_window = value;
  return peak->in_window > peak->in_previous ? peak->in_window
                                             : peak->in_previous;
}

#endif
