#include "os/poller.h"

#ifdef __linux__
#include <sys/epoll.h>

void uvs__poller_forget(const uv_loop_t* loop, int fd) {
  /* Fails, harmlessly, if the loop has never polled it. */
  (void) epoll_ctl(uv_backend_fd(loop), EPOLL_CTL_DEL, fd, NULL);
}
#else
void uvs__poller_forget(const uv_loop_t* loop, int fd) {
  (void) loop;
  (void) fd;
}
#endif
