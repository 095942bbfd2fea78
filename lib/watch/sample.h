/* A look at one private thread, from any other. It wakes nobody. */
#ifndef UVS_WATCH_SAMPLE_H
#define UVS_WATCH_SAMPLE_H

#include "exec/worker.h"
#include "watch/verdict.h"

uvs__sample_t uvs__sample_take(uvs__worker_t* worker);
uvs_thread_info_t uvs__sample_describe(uvs__worker_t* worker);

#endif
