/* Filling in the user's uv_fs_t as libuv would have, so that its getters and
 * uv_fs_req_cleanup() work on it. */
#ifndef UVS_ADAPT_FS_REQ_H
#define UVS_ADAPT_FS_REQ_H

#include <uv.h>

/* Makes `req` a request that owns no memory. */
void uvs__fs_req_init(uv_fs_t* req,
                      uv_loop_t* loop,
                      uv_fs_type type,
                      uv_file file,
                      uv_fs_cb cb);

/* Gives an initialised request its own copy of `paths`: `size` bytes that hold
 * one string, or two in a row. `paths` has room for one more byte. */
int uvs__fs_req_copy_paths(uv_fs_t* req, char* paths, size_t size);

/* Moves the outcome of the synchronous request `from` to `req`, and cleans
 * `from` up. */
void uvs__fs_req_move_result(uv_fs_t* req, uv_fs_t* from);

#endif
