/* A private thread, from its first instruction to its last, however it ends. */
#ifndef UVS_RUNTIME_THREAD_H
#define UVS_RUNTIME_THREAD_H

#include "threads/threads.h"

/* `arg` is its uvs__thread_t. */
void uvs__thread_main(void* arg);

/* For the host: gives up on the threads that are in the user's code, and on all
 * that waits for them. */
void uvs__threads_abandon(uvs__threads_t* threads,
                          void (*on_abandoned)(uvs__thread_t* thread));

#endif
