/* SET and DEL: a queue service that commits them in groups, in order. */
#ifndef KVSTORE_WRITER_H
#define KVSTORE_WRITER_H

#include "command.h"

/* `on_commit` runs at the end of each cycle that has committed. */
void writer_start(void (*on_commit)(void));
/* Refuse new commands. Settles when the others are committed. */
uvs_future_t* writer_drain(void);
void writer_close(void);

/* After 0, its `on_finished` will run on the default loop, once the write is on
 * disk or has failed. UV_EAGAIN: the queue is full. */
int writer_submit(command_t* command);
/* Call `cb` on the default loop when it is worth trying again. */
void writer_when_room(uvs_then_cb cb, void* arg);

uvs_service_t* writer_service(void);
/* The default loop, as an executor. */
uvs_executor_t* writer_host(void);

#endif
