/* What libuv's own thread pool does to a loop, and its API does not offer.
 *
 * The pool leaves no handle for uv_walk() to show, and yet keeps the loop alive
 * and makes uv_loop_close() return UV_EBUSY. To do the same, uv_private.c and
 * uv_private_fs.c use fields that uv.h lays out but calls private. No other
 * file may. libuv 1.x keeps that layout, as part of its ABI. */
#ifndef UVS_OS_UV_PRIVATE_H
#define UVS_OS_UV_PRIVATE_H

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

/* A call for a loop to make. It is the loop's until the callback begins. */
typedef struct uv__work uvs__uv_message_t;
typedef void (*uvs__uv_message_cb)(uvs__uv_message_t* message, int unused);

/* Any thread. */

/* Has the loop call `cb` in its poll phase, through its own uv_async_t. The
 * caller must keep the loop alive until then. */
void uvs__uv_send(uv_loop_t* loop,
                  uvs__uv_message_t* message,
                  uvs__uv_message_cb cb);
/* Keeps the loop alive until its thread calls uvs__uv_unflag_alive(). If that
 * thread starts or ends a request at the same instant, the flag may be lost. */
void uvs__uv_flag_alive(uv_loop_t* loop);
/* Whether uv_loop_close() has succeeded, for memory that is still valid. */
bool uvs__uv_loop_closed(const uv_loop_t* loop);

#ifdef _WIN32
/* Closes the completion port that a failed uv_loop_init() may have left. */
void uvs__uv_close_port(uv_loop_t* loop);
#endif

/* The rest are for the loop's thread. */

/* Gets a flag that no other copy of this library in the process will clear. */
void uvs__uv_reserve_flag(uv_loop_t* loop);
void uvs__uv_unflag_alive(uv_loop_t* loop);
/* Counts one request more, or one less. */
void uvs__uv_count_request(uv_loop_t* loop, bool more);
bool uvs__uv_has_requests(const uv_loop_t* loop);
/* How many are active and referenced, without a walk. */
unsigned uvs__uv_active_handles(const uv_loop_t* loop);

/* Not 0, and different after each uv_loop_init() of the same memory. */
uintptr_t uvs__uv_loop_id(uv_loop_t* loop);

/* Unreferences a new handle, and hides it from uv_walk() and uv_loop_close(). A
 * hidden timer, prepare or check handle needs no uv_close(): once it is
 * stopped, its memory can be freed. */
void uvs__uv_hide(uv_handle_t* handle);
/* Identifies the newest of the loop's open handles. If two calls agree, no
 * handle that was opened between them is still open. */
const void* uvs__uv_newest_handle(const uv_loop_t* loop);

/* Which sides of a stream are still open, its options, and its reference. */
unsigned uvs__uv_stream_state(const uv_stream_t* stream);
/* For a stream that has just been opened. */
void uvs__uv_stream_set_state(uv_stream_t* stream, unsigned state);

/* A pointer's worth of room in a stream, beside `data`. */
void** uvs__uv_stream_room(uv_stream_t* stream);

/* Marks a request as not in libuv's pool, so that uv_cancel() gives UV_EBUSY,
 * and returns a pointer's worth of room in it. NULL for a type of request that
 * never uses the pool. */
void** uvs__uv_request_adopt(uv_req_t* req, uv_loop_t* loop);
/* That room again, or NULL if the request last went to libuv. Any thread. */
void** uvs__uv_request_adopted(uv_req_t* req);

/* These two fields of a file request are private, but callbacks read them. */
void uvs__uv_fs_set_file(uv_fs_t* req, uv_file file);
void uvs__uv_fs_set_new_path(uv_fs_t* req, const char* new_path);
/* Also what uv_fs_get_system_error() reads. */
void uvs__uv_fs_clear_result(uv_fs_t* req);
/* Moves the private part of a result, and makes uv_fs_scandir_next() begin at
 * the first entry. */
void uvs__uv_fs_move_private(uv_fs_t* req, uv_fs_t* from);
bool uvs__uv_dir_is_open(const uv_dir_t* dir);

#endif
