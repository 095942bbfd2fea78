/* Twins of libuv's file calls, and of uv_random(): the same call, with the
 * executor that is to run it as one more argument.
 *
 * Call a twin on the thread that runs `loop`, which may be any loop. The
 * request keeps the loop alive, and `cb` runs there. Paths and the array `bufs`
 * are copied. The request is an ordinary one: libuv's getters,
 * uv_fs_scandir_next() and uv_fs_req_cleanup() work on it. Cancel it with
 * uvs_cancel_req(), never with uv_cancel().
 *
 * With a NULL `executor` or `cb`, a twin is libuv's own call. Otherwise it
 * returns what libuv's would, UV_EINVAL for a NULL loop or path, or an error of
 * uvs_submit(). After an error `cb` does not run, and nothing needs cleaning
 * up. If the executor drops the request, its result is the status that a
 * uvs_done_cb would get, such as UV_ECANCELED. */
#ifndef UVSCHED_FS_H
#define UVSCHED_FS_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Open files. */
UVS_EXTERN int uvs_fs_open(uvs_executor_t* executor,
                           uv_loop_t* loop,
                           uv_fs_t* req,
                           const char* path,
                           int flags,
                           int mode,
                           uv_fs_cb cb);
UVS_EXTERN int uvs_fs_close(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            uv_file file,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_read(uvs_executor_t* executor,
                           uv_loop_t* loop,
                           uv_fs_t* req,
                           uv_file file,
                           const uv_buf_t bufs[],
                           unsigned int nbufs,
                           int64_t offset,
                           uv_fs_cb cb);
UVS_EXTERN int uvs_fs_write(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            uv_file file,
                            const uv_buf_t bufs[],
                            unsigned int nbufs,
                            int64_t offset,
                            uv_fs_cb cb);
/* From `in_file` at `offset`, to `file`. */
UVS_EXTERN int uvs_fs_sendfile(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_fs_t* req,
                               uv_file file,
                               uv_file in_file,
                               int64_t offset,
                               size_t length,
                               uv_fs_cb cb);
UVS_EXTERN int uvs_fs_fstat(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            uv_file file,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_fsync(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            uv_file file,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_fdatasync(uvs_executor_t* executor,
                                uv_loop_t* loop,
                                uv_fs_t* req,
                                uv_file file,
                                uv_fs_cb cb);
UVS_EXTERN int uvs_fs_ftruncate(uvs_executor_t* executor,
                                uv_loop_t* loop,
                                uv_fs_t* req,
                                uv_file file,
                                int64_t offset,
                                uv_fs_cb cb);
UVS_EXTERN int uvs_fs_fchmod(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             uv_file file,
                             int mode,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_fchown(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             uv_file file,
                             uv_uid_t uid,
                             uv_gid_t gid,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_futime(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             uv_file file,
                             double atime,
                             double mtime,
                             uv_fs_cb cb);

/* Paths. */
UVS_EXTERN int uvs_fs_stat(uvs_executor_t* executor,
                           uv_loop_t* loop,
                           uv_fs_t* req,
                           const char* path,
                           uv_fs_cb cb);
UVS_EXTERN int uvs_fs_lstat(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_statfs(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             const char* path,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_access(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             const char* path,
                             int mode,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_chmod(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            int mode,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_chown(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            uv_uid_t uid,
                            uv_gid_t gid,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_lchown(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             const char* path,
                             uv_uid_t uid,
                             uv_gid_t gid,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_utime(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            double atime,
                            double mtime,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_lutime(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             const char* path,
                             double atime,
                             double mtime,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_unlink(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             const char* path,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_rename(uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uv_fs_t* req,
                             const char* path,
                             const char* new_path,
                             uv_fs_cb cb);
UVS_EXTERN int uvs_fs_copyfile(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_fs_t* req,
                               const char* path,
                               const char* new_path,
                               int flags,
                               uv_fs_cb cb);
UVS_EXTERN int uvs_fs_link(uvs_executor_t* executor,
                           uv_loop_t* loop,
                           uv_fs_t* req,
                           const char* path,
                           const char* new_path,
                           uv_fs_cb cb);
UVS_EXTERN int uvs_fs_symlink(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_fs_t* req,
                              const char* path,
                              const char* new_path,
                              int flags,
                              uv_fs_cb cb);
UVS_EXTERN int uvs_fs_readlink(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_fs_t* req,
                               const char* path,
                               uv_fs_cb cb);
UVS_EXTERN int uvs_fs_realpath(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_fs_t* req,
                               const char* path,
                               uv_fs_cb cb);

/* Temporary files: `path` is the template, and req->path becomes the name. */
UVS_EXTERN int uvs_fs_mkstemp(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_fs_t* req,
                              const char* path,
                              uv_fs_cb cb);
UVS_EXTERN int uvs_fs_mkdtemp(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_fs_t* req,
                              const char* path,
                              uv_fs_cb cb);

/* Directories. */
UVS_EXTERN int uvs_fs_mkdir(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            int mode,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_rmdir(uvs_executor_t* executor,
                            uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            uv_fs_cb cb);
UVS_EXTERN int uvs_fs_scandir(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_fs_t* req,
                              const char* path,
                              int flags,
                              uv_fs_cb cb);
UVS_EXTERN int uvs_fs_opendir(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_fs_t* req,
                              const char* path,
                              uv_fs_cb cb);
UVS_EXTERN int uvs_fs_readdir(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_fs_t* req,
                              uv_dir_t* dir,
                              uv_fs_cb cb);
UVS_EXTERN int uvs_fs_closedir(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_fs_t* req,
                               uv_dir_t* dir,
                               uv_fs_cb cb);

/* Random bytes. `buf` must stay valid until `cb`. */
UVS_EXTERN int uvs_random(uvs_executor_t* executor,
                          uv_loop_t* loop,
                          uv_random_t* req,
                          void* buf,
                          size_t buflen,
                          unsigned flags,
                          uv_random_cb cb);

#ifdef __cplusplus
}
#endif

#endif
