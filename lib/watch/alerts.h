/* The words of the watchdog's events. Call these with no lock held. */
#ifndef UVS_WATCH_ALERTS_H
#define UVS_WATCH_ALERTS_H

#include "base/report.h"
#include "watch/verdict.h"

void uvs__alert_slow(const uvs__reporter_t* reporter,
                     int thread,
                     const uvs__record_t* record,
                     const char* subject,
                     uint64_t now);
void uvs__alert_deadlock(const uvs__reporter_t* reporter,
                         const uvs__record_t* records,
                         int count,
                         uint64_t queue_depth,
                         uint64_t now);
void uvs__alert_host_stalled(const uvs__reporter_t* reporter, uint64_t lag);

#endif
