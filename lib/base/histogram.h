/* Counts durations by their first two decimal digits. That keeps a quantile
 * within 5%, and makes every round limit the exact edge of a bin.
 *
 * One thread records, and any may add it to a histogram of its own. All
 * accesses are relaxed: each count stands for itself. Zero is an empty one. */
#ifndef UVS_BASE_HISTOGRAM_H
#define UVS_BASE_HISTOGRAM_H

#include <stdatomic.h>

#include "uvsched/metrics.h"

enum {
  UVS__BINS_PER_DECADE = 90,
  UVS__BINS = 100 + 12 * UVS__BINS_PER_DECADE /* to 10^14 ns, or 27 hours */
};

struct uvs_histogram_s {
  _Atomic(double) sum; /* a sum of waits could overflow an integer */
  _Atomic(uint64_t) bins[UVS__BINS];
};

void uvs__histogram_record(uvs_histogram_t* histogram, uint64_t ns);
void uvs__histogram_add(uvs_histogram_t* total, const uvs_histogram_t* part);

#endif
