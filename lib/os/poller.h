#ifndef UVS_OS_POLLER_H
#define UVS_OS_POLLER_H

#include <uv.h>

/* Call it before closing a handle whose descriptor has a duplicate. libuv 1.45
 * to 1.48 may ask epoll to forget a descriptor only after closing it. That is
 * too late if a duplicate keeps the file open, and the loop then spins. */
void uvs__poller_forget(const uv_loop_t* loop, int fd);

#endif
