/* The report of the handles that a private loop still had when it closed. */
#ifndef UVS_WATCH_LEAKS_H
#define UVS_WATCH_LEAKS_H

#include <uv.h>

#include "base/report.h"

/* One event for all the open handles of the calling thread's loop, if any. */
void uvs__report_leaks(const uvs__reporter_t* reporter,
                       int thread,
                       uv_loop_t* loop);

#endif
