/* The CPU time of a thread, as others can read it. */
#ifndef UVS_OS_CPU_CLOCK_H
#define UVS_OS_CPU_CLOCK_H

#include <stdint.h>
#include <time.h>

typedef clockid_t uvs__cpu_clock_t;

/* The calling thread's. It must not be read once that thread has ended. */
uvs__cpu_clock_t uvs__cpu_clock_self(void);
uint64_t uvs__cpu_clock_read(uvs__cpu_clock_t clock);

#endif
