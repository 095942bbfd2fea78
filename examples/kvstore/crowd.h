/* Stands in for whatever else a process gives libuv's thread pool, such as name
 * lookups and slow files: jobs that block a thread, and use no CPU. */
#ifndef KVSTORE_CROWD_H
#define KVSTORE_CROWD_H

/* Keep this many queued or running. */
void crowd_start(int jobs);
void crowd_stop(void);

#endif
