/* The private fields of a file request, which differ between Unix and Windows.
 */
#include "os/uv_private.h"

#ifdef _WIN32

/* From libuv's win/fs.c: uv_fs_req_cleanup() frees `ptr`. */
enum { FS_FREE_PTR = 0x0008 };

void uvs__uv_fs_clear_result(uv_fs_t* req) {
  req->result = 0;
  req->sys_errno_ = 0;
}

void uvs__uv_fs_set_file(uv_fs_t* req, uv_file file) {
  req->file.fd = file;
}

/* libuv keeps it only in UTF-16, for its own use. */
void uvs__uv_fs_set_new_path(uv_fs_t* req, const char* new_path) {
  (void) req;
  (void) new_path;
}

void uvs__uv_fs_move_private(uv_fs_t* req, uv_fs_t* from) {
  req->sys_errno_ = from->sys_errno_;
  req->flags |= from->flags & FS_FREE_PTR;
  from->flags &= ~FS_FREE_PTR;
  req->fs.info.nbufs = 0;
}

bool uvs__uv_dir_is_open(const uv_dir_t* dir) {
  return dir->dir_handle != INVALID_HANDLE_VALUE;
}

#else

void uvs__uv_fs_clear_result(uv_fs_t* req) {
  req->result = 0;
}

void uvs__uv_fs_set_file(uv_fs_t* req, uv_file file) {
  req->file = file;
}

void uvs__uv_fs_set_new_path(uv_fs_t* req, const char* new_path) {
  req->new_path = new_path;
}

void uvs__uv_fs_move_private(uv_fs_t* req, uv_fs_t* from) {
  (void) from;
  req->nbufs = 0;
}

bool uvs__uv_dir_is_open(const uv_dir_t* dir) {
  return dir->dir != NULL;
}

#endif
