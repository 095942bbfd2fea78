#include "adapt/fs_req.h"

#include <string.h>

#include "os/uv_private.h"

void uvs__fs_req_init(uv_fs_t* req,
                      uv_loop_t* loop,
                      uv_fs_type type,
                      uv_file file,
                      uv_fs_cb cb) {
  /* libuv initialises a request before it refuses a read with no buffers. */
  uv_fs_read(loop, req, file, NULL, 0, 0, NULL);
  req->fs_type = type;
  uvs__uv_fs_clear_result(req);
  req->cb = cb;
  uvs__uv_fs_set_file(req, file);
}

/* uv_fs_req_cleanup() frees the path with libuv's allocator, which the program
 * may have replaced, and which libuv does not export. uv_fs_mkstemp() reaches
 * it: the call copies its template into the request, and then refuses one that
 * does not end in XXXXXX, with no system call. So the paths are passed to it as
 * one string that ends in a slash. */
int uvs__fs_req_copy_paths(uv_fs_t* req, char* paths, size_t size) {
  size_t first_size = strlen(paths) + 1;
  uv_fs_type type = req->fs_type;
  uv_fs_cb cb = req->cb;
  int err;

  paths[first_size - 1] = paths[size - 1] = '/';
  paths[size] = '\0';
  err = uv_fs_mkstemp(req->loop, req, paths, NULL);
  paths[first_size - 1] = paths[size - 1] = '\0';

  req->fs_type = type;
  uvs__uv_fs_clear_result(req);
  req->cb = cb;
  if (req->path == NULL)
    return err;

  memcpy((char*) req->path, paths, size);
  if (size > first_size)
    uvs__uv_fs_set_new_path(req, req->path + first_size);
  return 0;
}

void uvs__fs_req_move_result(uv_fs_t* req, uv_fs_t* from) {
  req->result = from->result;
  req->ptr = from->ptr;
  if (from->ptr == &from->statbuf) {
    req->statbuf = from->statbuf;
    req->ptr = &req->statbuf;
  }

  /* These two calls answer by changing their template. */
  if (from->path != NULL &&
      (from->fs_type == UV_FS_MKDTEMP || from->fs_type == UV_FS_MKSTEMP))
    memcpy((char*) req->path, from->path, strlen(from->path) + 1);

  uvs__uv_fs_move_private(req, from);
  from->ptr = NULL;
  uv_fs_req_cleanup(from);
}
