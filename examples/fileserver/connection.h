/* A client's connection, from accept to close, on whichever loop it lives. */
#ifndef FILESERVER_CONNECTION_H
#define FILESERVER_CONNECTION_H

#include <uv.h>

/* Fails only for want of memory, which leaves the listener stalled. */
int connection_accept(uv_stream_t* listener);

/* On the thread of `loop`, which has no open listener: close its connections,
 * and those that are still on their way to it. */
void connection_close_all(uv_loop_t* loop);

#endif
