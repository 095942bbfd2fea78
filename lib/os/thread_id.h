/* A thread as the system's own tools know it, and what it waits for. */
#ifndef UVS_OS_THREAD_ID_H
#define UVS_OS_THREAD_ID_H

#include <stddef.h>
#include <stdint.h>

/* The calling thread's. Never 0. */
uint64_t uvs__thread_id(void);

/* Writes the name of the system call that a thread of this process is blocked
 * in, without disturbing that thread. It writes "" if there is none, or if the
 * platform cannot tell. */
void uvs__thread_system_call(uint64_t thread_id, char* name, size_t size);

#endif
