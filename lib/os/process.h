/* What belongs to the whole process, and how it survives fork(). */
#ifndef UVS_OS_PROCESS_H
#define UVS_OS_PROCESS_H

#include <stdint.h>

/* A mutex that needs no set-up, and that a forked child finds unlocked. */
void uvs__process_lock(void);
void uvs__process_unlock(void);

/* Goes up in each forked child, from the first uvs__process_lock() on. What
 * remembers another value was made by an ancestor, whose threads are not here.
 * It changes only while the process has one thread. */
extern uint32_t uvs__process_generation;

/* The machine's CPUs, whatever the affinity mask and the container's quota. */
unsigned uvs__machine_cpus(void);

#endif
