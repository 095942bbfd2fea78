/* Whether a scheduler waits for a loop that the calling thread runs, which
 * therefore must not block on that scheduler. */
#ifndef UVS_EXECUTORS_DEADLOCK_H
#define UVS_EXECUTORS_DEADLOCK_H

#include "engine/engine.h"

typedef enum {
  UVS__WAIT_FOR_THREADS, /* to end */
  UVS__WAIT_FOR_CLOSE    /* which also comes after every `done` */
} uvs__wait_for_t;

bool uvs__would_deadlock(const uvs__engine_t* engine, uvs__wait_for_t wait_for);

#endif
