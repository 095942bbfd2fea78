/* Ways for a thread to wait. */
#ifndef UVS_OS_WAIT_H
#define UVS_OS_WAIT_H

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

/* The descriptor that ends a long uvs__wait_readable(). One thread uses it. */
int uvs__wait_timer_open(int* timer);

/* Sleeps until `fd` is readable, or for `timeout_ns` (UINT64_MAX: for ever).
 * It may return early. */
void uvs__wait_readable(int fd, int timer, uint64_t timeout_ns);

/* One wait on `cond`, or false if `deadline`, a uv_hrtime(), has passed. */
bool uvs__wait_signalled(uv_cond_t* cond, uv_mutex_t* mutex, uint64_t deadline);

/* One step of waiting for another thread to finish a few instructions. Start
 * `steps` at 0. The wait softens as it lasts, so that it also ends when the
 * other thread has lost its CPU or has a lower priority. */
void uvs__back_off(unsigned* steps);

#endif
