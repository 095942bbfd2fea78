/* Ways for a thread to wait. */
#ifndef UVS_OS_WAIT_H
#define UVS_OS_WAIT_H

#include <stdint.h>

/* Sleeps until `fd` is readable, or for `timeout_ns` (UINT64_MAX: for ever).
 * It may return early. */
void uvs__wait_readable(int fd, uint64_t timeout_ns);

/* One step of waiting for another thread to finish a few instructions. Start
 * `steps` at 0. The wait softens as it lasts, so that it also ends when the
 * other thread has lost its CPU or has a lower priority. */
void uvs__back_off(unsigned* steps);

#endif
