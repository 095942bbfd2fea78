/* The twins of uv_fs_*(). A twin copies its arguments, and the executor makes
 * libuv's synchronous call with them. That call gets a request of its own,
 * because it initialises one afresh, while the loop's thread may be cancelling
 * the user's. */

#include "uvsched/fs.h"

#include <string.h>

#include "adapt/calls.h"
#include "adapt/fs_req.h"
#include "adapt/request.h"
#include "base/alloc.h"
#include "os/uv_private.h"

/* A call sets those that it has, and the others are zero. */
typedef struct {
  const char* path;
  const char* new_path;
  uv_dir_t* dir;
  const uv_buf_t* bufs;
  unsigned int nbufs;
  uv_file file;
  uv_file in_file;
  int flags;
  int mode;
  uv_uid_t uid;
  uv_gid_t gid;
  int64_t offset;
  size_t length;
  double atime;
  double mtime;
} fs_args_t;

typedef struct {
  const char* label;
  int (*run)(uv_fs_t* req, const fs_args_t* args);
} fs_call_t;

typedef struct {
  uvs__request_t base;
  const fs_call_t* call;
  fs_args_t args;  /* points to the copies below */
  uv_buf_t bufs[]; /* followed by the paths */
} fs_request_t;

static void fs_work(uvs__request_t* base) {
  fs_request_t* request = (fs_request_t*) base;
  uv_fs_t own;
  int err = request->call->run(&own, &request->args);

  /* A call that fails early, for want of memory, sets no result. */
  if (own.result == 0)
    own.result = err;
  uvs__fs_req_move_result((uv_fs_t*) base->req, &own);
}

static void fs_done(uvs__request_t* base, int status) {
  uv_fs_t* req = (uv_fs_t*) base->req;

  uvs__free(base);
  if (status != 0)
    req->result = status;
  req->cb(req);
}

/* What libuv checks at once, beside pointers that are NULL. */
static bool fs_args_are_valid(uv_fs_type type, const fs_args_t* args) {
  switch (type) {
    case UV_FS_READ:
    case UV_FS_WRITE:
      return args->nbufs > 0;
    case UV_FS_READDIR:
      return args->dir->dirents != NULL && uvs__uv_dir_is_open(args->dir);
    case UV_FS_COPYFILE:
      return (args->flags & ~(UV_FS_COPYFILE_EXCL | UV_FS_COPYFILE_FICLONE |
                              UV_FS_COPYFILE_FICLONE_FORCE)) == 0;
    default:
      return true;
  }
}

static size_t fs_path_size(const char* path) {
  return path != NULL ? strlen(path) + 1 : 0;
}

static int fs_submit(uvs_executor_t* executor,
                     uv_fs_t* req,
                     const fs_call_t* call,
                     const fs_args_t* args) {
  size_t bufs_size = args->nbufs * sizeof(uv_buf_t);
  size_t path_size = fs_path_size(args->path);
  size_t new_path_size = fs_path_size(args->new_path);
  fs_request_t* request;
  char* paths;
  int err = 0;

  if (!fs_args_are_valid(req->fs_type, args))
    return UV_EINVAL;

  request =
      uvs__malloc(sizeof(*request) + bufs_size + path_size + new_path_size + 1);
  if (request == NULL)
    return UV_ENOMEM;

  request->base = (uvs__request_t){.task.label = call->label,
                                   .req = (uv_req_t*) req,
                                   .callback = (uintptr_t) req->cb,
                                   .work = fs_work,
                                   .done = fs_done};
  request->call = call;
  request->args = *args;

  paths = (char*) &request->bufs[args->nbufs];
  if (args->bufs != NULL)
    request->args.bufs = memcpy(request->bufs, args->bufs, bufs_size);
  if (args->new_path != NULL)
    request->args.new_path =
        memcpy(paths + path_size, args->new_path, new_path_size);
  if (args->path != NULL) {
    request->args.path = memcpy(paths, args->path, path_size);
    request->base.subject = paths;
    err = uvs__fs_req_copy_paths(req, paths, path_size + new_path_size);
  }

  req->ptr = args->dir;
  if (err == 0)
    err = uvs__request_submit(&request->base, executor, req->loop);
  if (err != 0) {
    /* As after libuv's errors, there is nothing that the caller must free. */
    req->ptr = NULL;
    uv_fs_req_cleanup(req);
    uvs__free(request);
  }
  return err;
}

#define FS_STORE(name) .name = (name),
#define FS_LOAD(name) args->name,
/* clang-format off */
#define FS_OR_IS_NULL(name)                     \
  || _Generic((name), const char*: !(name),     \
                      const uv_buf_t*: !(name), \
                      uv_dir_t*: !(name),       \
                      default: false)
/* clang-format on */

#define FS_TWIN(name, TYPE, ...)                                             \
  static int fs_run_##name(uv_fs_t* req, const fs_args_t* args) {            \
    return uv_fs_##name(NULL, req, UVS__EACH(FS_LOAD, __VA_ARGS__) NULL);    \
  }                                                                          \
                                                                             \
  int uvs_fs_##name(uvs_executor_t* executor, UVS__FS_PARAMS(__VA_ARGS__)) { \
    static const fs_call_t call = {"uv_fs_" #name, fs_run_##name};           \
    const fs_args_t args = {UVS__EACH(FS_STORE, __VA_ARGS__)};               \
                                                                             \
    if (executor == NULL || cb == NULL || req == NULL)                       \
      return uv_fs_##name(UVS__FS_ARGS(__VA_ARGS__));                        \
                                                                             \
    uvs__fs_req_init(req, loop, UV_FS_##TYPE, args.file, cb);                \
    if (loop == NULL UVS__EACH(FS_OR_IS_NULL, __VA_ARGS__))                  \
      return UV_EINVAL;                                                      \
    return fs_submit(executor, req, &call, &args);                           \
  }

UVS__FS_CALLS(FS_TWIN)
