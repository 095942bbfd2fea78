/* The calls of libuv that use its thread pool, each described once. The twins,
 * the functions behind <uvsched/redirect.h> and the preload library are all
 * generated from here.
 *
 * When libuv gains a call, add it here, to its public header and to redirect.h.
 * The test adapt_twins_complete fails until then. */
#ifndef UVS_ADAPT_CALLS_H
#define UVS_ADAPT_CALLS_H

/* X(name, its uv_fs_type, its arguments between the request and the callback)
 */
#define UVS__FS_CALLS(X)                               \
  X(access, ACCESS, path, mode)                        \
  X(chmod, CHMOD, path, mode)                          \
  X(chown, CHOWN, path, uid, gid)                      \
  X(close, CLOSE, file)                                \
  X(closedir, CLOSEDIR, dir)                           \
  X(copyfile, COPYFILE, path, new_path, flags)         \
  X(fchmod, FCHMOD, file, mode)                        \
  X(fchown, FCHOWN, file, uid, gid)                    \
  X(fdatasync, FDATASYNC, file)                        \
  X(fstat, FSTAT, file)                                \
  X(fsync, FSYNC, file)                                \
  X(ftruncate, FTRUNCATE, file, offset)                \
  X(futime, FUTIME, file, atime, mtime)                \
  X(lchown, LCHOWN, path, uid, gid)                    \
  X(link, LINK, path, new_path)                        \
  X(lstat, LSTAT, path)                                \
  X(lutime, LUTIME, path, atime, mtime)                \
  X(mkdir, MKDIR, path, mode)                          \
  X(mkdtemp, MKDTEMP, path)                            \
  X(mkstemp, MKSTEMP, path)                            \
  X(open, OPEN, path, flags, mode)                     \
  X(opendir, OPENDIR, path)                            \
  X(read, READ, file, bufs, nbufs, offset)             \
  X(readdir, READDIR, dir)                             \
  X(readlink, READLINK, path)                          \
  X(realpath, REALPATH, path)                          \
  X(rename, RENAME, path, new_path)                    \
  X(rmdir, RMDIR, path)                                \
  X(scandir, SCANDIR, path, flags)                     \
  X(sendfile, SENDFILE, file, in_file, offset, length) \
  X(stat, STAT, path)                                  \
  X(statfs, STATFS, path)                              \
  X(symlink, SYMLINK, path, new_path, flags)           \
  X(unlink, UNLINK, path)                              \
  X(utime, UTIME, path, atime, mtime)                  \
  X(write, WRITE, file, bufs, nbufs, offset)

#define UVS__FS_TYPE_path const char*
#define UVS__FS_TYPE_new_path const char*
#define UVS__FS_TYPE_file uv_file
#define UVS__FS_TYPE_in_file uv_file
#define UVS__FS_TYPE_dir uv_dir_t*
#define UVS__FS_TYPE_bufs const uv_buf_t*
#define UVS__FS_TYPE_nbufs unsigned int
#define UVS__FS_TYPE_flags int
#define UVS__FS_TYPE_mode int
#define UVS__FS_TYPE_uid uv_uid_t
#define UVS__FS_TYPE_gid uv_gid_t
#define UVS__FS_TYPE_offset int64_t
#define UVS__FS_TYPE_length size_t
#define UVS__FS_TYPE_atime double
#define UVS__FS_TYPE_mtime double

/* UVS__EACH(f, a, b) is f(a) f(b), for one to four arguments. */
#define UVS__EACH(f, ...)                                                    \
  UVS__FIFTH(__VA_ARGS__, UVS__EACH4, UVS__EACH3, UVS__EACH2, UVS__EACH1, 0) \
  (f, __VA_ARGS__)
#define UVS__FIFTH(a, b, c, d, e, ...) e
#define UVS__EACH1(f, a) f(a)
#define UVS__EACH2(f, a, b) f(a) f(b)
#define UVS__EACH3(f, a, b, c) f(a) f(b) f(c)
#define UVS__EACH4(f, a, b, c, d) f(a) f(b) f(c) f(d)

/* A row's whole list of parameters, and the arguments that pass them on. */
#define UVS__FS_PARAMS(...)      \
  uv_loop_t *loop, uv_fs_t *req, \
      UVS__EACH(UVS__FS_PARAM, __VA_ARGS__) uv_fs_cb cb
#define UVS__FS_PARAM(name) UVS__FS_TYPE_##name name,
#define UVS__FS_ARGS(...) loop, req, __VA_ARGS__, cb

/* The body of a function that replaces libuv's in a program that was not
 * written for uvsched. A twin refuses a loop that seems to be another thread's,
 * where libuv's own call may work. So libuv decides what is UV_EINVAL. */
#define UVS__CALL_TWIN(name, executor, ...)  \
  uvs_executor_t* chosen = (executor);       \
  int err = uvs_##name(chosen, __VA_ARGS__); \
                                             \
  if (err == UV_EINVAL && chosen != NULL)    \
    err = uvs_##name(NULL, __VA_ARGS__);     \
  return err

/* Expands UVS__CALL(name, default pool, (parameters), arguments...), which the
 * including file defines, for every call. Without `cb`, none uses a pool. */
/* clang-format off */
#define UVS__ALL_CALLS                                                         \
  UVS__FS_CALLS(UVS__FS_CALL)                                                  \
  UVS__CALL(getaddrinfo, UVS_POOL_DNS,                                         \
            (uv_loop_t* loop, uv_getaddrinfo_t* req, uv_getaddrinfo_cb cb,     \
             const char* node, const char* service,                            \
             const struct addrinfo* hints),                                    \
            loop, req, cb, node, service, hints)                               \
  UVS__CALL(getnameinfo, UVS_POOL_DNS,                                         \
            (uv_loop_t* loop, uv_getnameinfo_t* req, uv_getnameinfo_cb cb,     \
             const struct sockaddr* addr, int flags),                          \
            loop, req, cb, addr, flags)                                        \
  UVS__CALL(random, UVS_POOL_WORK,                                             \
            (uv_loop_t* loop, uv_random_t* req, void* buf, size_t buflen,      \
             unsigned flags, uv_random_cb cb),                                 \
            loop, req, buf, buflen, flags, cb)                                 \
  UVS__CALL(queue_work, UVS_POOL_WORK,                                         \
            (uv_loop_t* loop, uv_work_t* req, uv_work_cb cb,                   \
             uv_after_work_cb after_work),                                     \
            loop, req, cb, after_work)

#define UVS__FS_CALL(name, TYPE, ...)                                          \
  UVS__CALL(fs_##name, UVS_POOL_FS,                                            \
            (UVS__FS_PARAMS(__VA_ARGS__)), UVS__FS_ARGS(__VA_ARGS__))
/* clang-format on */

#endif
