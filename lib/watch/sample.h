/* A look at one thread, from any other. It wakes no thread. */
#ifndef UVS_WATCH_SAMPLE_H
#define UVS_WATCH_SAMPLE_H

#include "threads/threads.h"
#include "watch/verdict.h"

/* The label of a thread that is in uv_run(). */
extern const char uvs__loop_label[];

uvs__sample_t uvs__sample_take(uvs__thread_t* thread);
uvs_thread_info_t uvs__sample_describe(uvs__thread_t* thread);

/* These two fill in only the thread's id, its state and its call. */

/* Also for a thread that has died or was abandoned in that call. */
uvs__sample_t uvs__sample_last_call(uvs__thread_t* thread);
/* The thread of a user's loop, in the call of any executor on that loop. */
uvs__sample_t uvs__sample_loop(const uvs__binding_t* binding);

#endif
