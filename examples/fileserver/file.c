#include "file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[PATH_MAX + 1]; /* canonical, with a slash at the end */

int file_set_root(const char* directory) {
  uv_fs_t req;
  int err = uv_fs_realpath(NULL, &req, directory, NULL);

  if (err == 0) {
    const char* path = req.ptr;
    snprintf(root, sizeof(root), "%s/", strcmp(path, "/") == 0 ? "" : path);
    if (access(root, X_OK) != 0) /* The slash makes it fail for a file. */
      err = uv_translate_sys_error(errno);
  }
  uv_fs_req_cleanup(&req);
  return err;
}

static int is_beneath_root(const char* canonical) {
  return strncmp(canonical, root, strlen(root)) == 0;
}

/* A directory on the way may have become a link since the path was resolved,
 * so ask where the open file really is. /proc answers without touching a disk.
 */
static int was_opened_beneath_root(uv_file fd) {
  char link[32];
  char path[PATH_MAX + 1] = "";

  snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
  if (readlink(link, path, sizeof(path) - 1) < 0)
    return errno == ENOENT; /* a system without /proc */
  return is_beneath_root(path);
}

static void report_failure(file_t* file, int err) {
  if (err != 0)
    file->cb(file, err);
}

static void on_stat(uv_fs_t* req) {
  file_t* file = req->data;
  int err = (int) req->result;

  if (err == 0 && !S_ISREG(req->statbuf.st_mode))
    err = UV_ENOENT;
  if (err == 0)
    file->size = file->unread = req->statbuf.st_size;
  uv_fs_req_cleanup(req);
  file->cb(file, err);
}

static void on_open(uv_fs_t* req) {
  file_t* file = req->data;
  int result = (int) req->result;

  uv_fs_req_cleanup(req);
  if (result < 0) {
    /* ENXIO is a socket, and ELOOP a link that has just appeared. */
    file->cb(file,
             result == UV_ENXIO || result == UV_ELOOP ? UV_ENOENT : result);
    return;
  }
  file->fd = result;
  if (was_opened_beneath_root(file->fd))
    report_failure(file, uv_fs_fstat(file->loop, req, file->fd, on_stat));
  else
    file->cb(file, UV_ENOENT);
}

static void on_resolved(uv_fs_t* req) {
  /* Without NONBLOCK, opening a FIFO holds a thread until a writer comes. */
  const int flags =
      UV_FS_O_RDONLY | UV_FS_O_NONBLOCK | UV_FS_O_NOFOLLOW | UV_FS_O_NOCTTY;
  file_t* file = req->data;
  char path[PATH_MAX] = "";

  if (req->result == 0)
    snprintf(path, sizeof(path), "%s", (const char*) req->ptr);
  uv_fs_req_cleanup(req);
  if (is_beneath_root(path))
    report_failure(file, uv_fs_open(file->loop, req, path, flags, 0, on_open));
  else
    file->cb(file, UV_ENOENT);
}

void file_init(file_t* file, uv_loop_t* loop, void* data) {
  *file = (file_t){.data = data, .loop = loop, .req.data = file, .fd = -1};
}

void file_open(file_t* file, const char* path, file_cb cb) {
  char full[PATH_MAX];
  int length = snprintf(full, sizeof(full), "%s%s", root, path);

  file->cb = cb;
  if (length < (int) sizeof(full))
    report_failure(file,
                   uv_fs_realpath(file->loop, &file->req, full, on_resolved));
  else
    cb(file, UV_ENOENT);
}

static void on_read(uv_fs_t* req) {
  file_t* file = req->data;
  ssize_t count = req->result;
  uv_buf_t rest = file->unfilled;

  uv_fs_req_cleanup(req);
  if (count <= 0) {
    file->cb(file, count == 0 ? UV_EOF : (int) count);
    return;
  }
  file->unread -= (uint64_t) count;
  rest.base += count;
  rest.len -= (size_t) count;
  file_read(file, rest, file->cb);
}

void file_read(file_t* file, uv_buf_t buffer, file_cb cb) {
  int64_t offset = (int64_t) (file->size - file->unread);

  file->cb = cb;
  file->unfilled = buffer;
  if (buffer.len == 0)
    cb(file, 0);
  else
    report_failure(
        file,
        uv_fs_read(
            file->loop, &file->req, file->fd, &buffer, 1, offset, on_read));
}

void file_close(file_t* file) {
  if (file->fd >= 0)
    close(file->fd); /* Nothing was written, so there is nothing to wait for. */
  file->fd = -1;
}
