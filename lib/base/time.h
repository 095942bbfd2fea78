/* Time is nanoseconds in a uint64_t. Sums saturate at UVS__NEVER. */
#ifndef UVS_BASE_TIME_H
#define UVS_BASE_TIME_H

#include <stdint.h>
#include <uv.h>

#define UVS__NEVER UINT64_MAX
#define UVS__US UINT64_C(1000)
#define UVS__MS UINT64_C(1000000)

/* Real time. A scheduler's deadlines are on its own clock: see base/clock.h. */
static inline uint64_t uvs__now(void) {
  return uv_hrtime();
}

static inline uint64_t uvs__earlier(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t uvs__after_ms(uint64_t time, uint64_t ms) {
  return ms > (UVS__NEVER - time) / UVS__MS ? UVS__NEVER : time + ms * UVS__MS;
}

/* Rounded up, for a uv_timer_t. */
static inline uint64_t uvs__ms_until(uint64_t deadline, uint64_t now) {
  return deadline > now ? (deadline - now - 1) / UVS__MS + 1 : 0;
}

#endif
