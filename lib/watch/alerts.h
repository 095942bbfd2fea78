/* The words of the events that say where a thread is. Call these with no lock
 * held. An event that waits for a stack goes to `drafts`. */
#ifndef UVS_WATCH_ALERTS_H
#define UVS_WATCH_ALERTS_H

#include "threads/threads.h"
#include "watch/draft.h"
#include "watch/verdict.h"

void uvs__alert_slow(uvs__drafts_t* drafts,
                     uvs__thread_t* thread,
                     const uvs__record_t* record,
                     uint64_t now);
void uvs__alert_deadlock(uvs__drafts_t* drafts,
                         uvs__threads_t* threads,
                         const uvs__record_t* records,
                         int count,
                         uint64_t queue_depth,
                         uint64_t now);
void uvs__alert_host_stalled(uvs__drafts_t* drafts,
                             const uvs__reporter_t* reporter,
                             const uvs__binding_t* host,
                             uint64_t lag);
void uvs__alert_straggler(uvs__drafts_t* drafts,
                          uvs__thread_t* thread,
                          uint64_t since_abort,
                          bool abandoned);
/* For the thread that has died. */
void uvs__alert_restarted(uvs__thread_t* thread, bool loop_lost);

#endif
