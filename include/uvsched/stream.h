/* Handing a connection to another loop. */
#ifndef UVSCHED_STREAM_H
#define UVSCHED_STREAM_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With 0, it runs on the new loop, and the stream is open and not reading. With
 * an error, such as UV_ECANCELED when the target shuts down first, it runs on
 * the old loop, and the stream is closed and free to be freed. */
typedef void (*uvs_move_cb)(uv_stream_t* stream, int status);

/* Move a connected uv_tcp_t or uv_pipe_t to the loop of `to` (a worker, host or
 * attached loop), keeping its memory, its `data`, its unread bytes and its
 * state, such as a shutdown, uv_unref() and the TCP options. Call it on the
 * stream's loop, which it keeps alive. It allocates.
 *
 * After 0, `cb` runs once, and until then the stream is as after uv_close():
 * its pending requests get their callbacks first, on the old loop.
 *
 * After an error the stream is untouched. UV_EBUSY: bytes wait to be written,
 * or handles to be accepted. UV_ESHUTDOWN: either side is closing. Also
 * UV_ENOTCONN, UV_EMFILE, UV_ENOMEM and UV_ESRCH, but never a full queue.
 * UV_ENOTSUP: a pipe on Windows. */
UVS_EXTERN int uvs_stream_move(uv_stream_t* stream,
                               uvs_executor_t* to,
                               uvs_move_cb cb);

#ifdef __cplusplus
}
#endif

#endif
