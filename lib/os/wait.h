/* Waiting for another thread without a lock. */
#ifndef UVS_OS_WAIT_H
#define UVS_OS_WAIT_H

/* One step of waiting for another thread to finish a few instructions. Start
 * `steps` at 0. The wait softens as it lasts, so that it also ends when the
 * other thread has lost its CPU or has a lower priority. */
void uvs__back_off(unsigned* steps);

#endif
