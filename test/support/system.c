/* The part of system.h that libuv, or a macro or two, makes the same
 * everywhere. The rest is in posix/ and windows/. */
#include "support/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
typedef int io_size_t;
#else
typedef size_t io_size_t;
#endif

void connect_over_loopback(uv_os_sock_t ends[2]) {
  struct sockaddr_in address;
  struct sockaddr* any = (struct sockaddr*) &address;
  socklen_t size = sizeof(address);
  const uv_os_sock_t listener = socket(AF_INET, SOCK_STREAM, 0);

  REQUIRE_OK(uv_ip4_addr("127.0.0.1", 0, &address));
  REQUIRE_OK(bind(listener, any, size));
  REQUIRE_OK(listen(listener, 1));
  REQUIRE_OK(getsockname(listener, any, &size));
  ends[1] = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE_OK(connect(ends[1], any, size));
  ends[0] = accept(listener, NULL, NULL);
  socket_close(listener);
}

uv_os_sock_t socket_of(const void* handle) {
  uv_os_fd_t fd;

  REQUIRE_OK(uv_fileno(handle, &fd));
  return (uv_os_sock_t) fd;
}

void socket_write(uv_os_sock_t end, const void* bytes, size_t size) {
  REQUIRE_EQ(send(end, bytes, (io_size_t) size, 0), size);
}

int socket_read(uv_os_sock_t end, void* bytes, size_t size) {
  return (int) recv(end, bytes, (io_size_t) size, 0);
}

void shrink_libuv_pool(void) {
  /* libuv 1.44 reads the C library's copy, which on Windows is a separate one.
   */
  static char setting[] = "UV_THREADPOOL_SIZE=1";

  REQUIRE_OK(putenv(setting));
}

void file_close(uv_file file) {
  uv_fs_t req;

  REQUIRE_OK(uv_fs_close(NULL, &req, file, NULL));
}

void file_write(uv_file file, const void* bytes, size_t size) {
  const uv_buf_t buf = uv_buf_init((char*) bytes, (unsigned) size);
  uv_fs_t req;

  REQUIRE_EQ(uv_fs_write(NULL, &req, file, &buf, 1, -1, NULL), size);
  uv_fs_req_cleanup(&req);
}

int file_read(uv_file file, void* bytes, size_t size) {
  const uv_buf_t buf = uv_buf_init(bytes, (unsigned) size);
  uv_fs_t req;
  int result = uv_fs_read(NULL, &req, file, &buf, 1, -1, NULL);

  uv_fs_req_cleanup(&req);
  /* That is how libuv reports the end of a pipe on Windows. */
  return result == UV_EOF ? 0 : result;
}

enum { PATH_SIZE = 1024 };

static char original[PATH_SIZE];
static char temporary[PATH_SIZE];

void enter_temporary_directory(void) {
  char parent[PATH_SIZE / 2];
  size_t size = sizeof(parent);
  uv_fs_t req;

  REQUIRE_OK(uv_cwd(original, &(size_t){sizeof(original)}));
  REQUIRE_OK(uv_os_tmpdir(parent, &size));
  snprintf(temporary, sizeof(temporary), "%s/uvsched-test-XXXXXX", parent);
  REQUIRE_OK(uv_fs_mkdtemp(NULL, &req, temporary, NULL));
  snprintf(temporary, sizeof(temporary), "%s", req.path);
  uv_fs_req_cleanup(&req);
  REQUIRE_OK(uv_chdir(temporary));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void remove_tree(const char* path) {
  uv_dirent_t entry;
  uv_fs_t req;
  int err = uv_fs_unlink(NULL, &req, path, NULL);

  uv_fs_req_cleanup(&req);
  if (err == 0)
    return;

  REQUIRE(uv_fs_scandir(NULL, &req, path, 0, NULL) >= 0);
  while (uv_fs_scandir_next(&req, &entry) == 0) {
    char inner[PATH_SIZE];

    REQUIRE(snprintf(inner, sizeof(inner), "%s/%s", path, entry.name) <
            PATH_SIZE);
    remove_tree(inner);
  }
  uv_fs_req_cleanup(&req);
  REQUIRE_OK(uv_fs_rmdir(NULL, &req, path, NULL));
  uv_fs_req_cleanup(&req);
}

void leave_temporary_directory(void) {
  REQUIRE_OK(uv_chdir(original));
  remove_tree(temporary);
}
