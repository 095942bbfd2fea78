/* A look at one private thread, from any other. It wakes no thread. */
#ifndef UVS_WATCH_SAMPLE_H
#define UVS_WATCH_SAMPLE_H

#include "threads/threads.h"
#include "watch/verdict.h"

/* The label of a thread that is in uv_run(). */
extern const char uvs__loop_label[];

uvs__sample_t uvs__sample_take(uvs__thread_t* thread);
uvs_thread_info_t uvs__sample_describe(uvs__thread_t* thread);

#endif
