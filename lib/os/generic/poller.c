#include "os/stream.h"

/* Unlike epoll, kqueue and poll() watch a descriptor rather than its file, so a
 * duplicate keeps nothing registered. Windows has no such registration. */
void uvs__stream_stop_polling(const uv_stream_t* stream) {
  (void) stream;
}
