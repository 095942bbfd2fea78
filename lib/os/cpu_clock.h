/* The CPU time of a thread, as other threads can read it. */
#ifndef UVS_OS_CPU_CLOCK_H
#define UVS_OS_CPU_CLOCK_H

#include <stdint.h>

typedef intptr_t uvs__cpu_clock_t;

/* The calling thread's. It must not be read once that thread has ended. */
uvs__cpu_clock_t uvs__cpu_clock_self(void);
uint64_t uvs__cpu_clock_read(uvs__cpu_clock_t clock);

#endif
