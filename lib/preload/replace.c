#include "preload/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static int write_all(int fd, const char* bytes, size_t size) {
  while (size > 0) {
    ssize_t written = write(fd, bytes, size);

    if (written < 0 && errno != EINTR)
      return errno;
    if (written > 0) {
      bytes += written;
      size -= (size_t) written;
    }
  }
  return 0;
}

int uvs__replace_file(const char* path, const uv_buf_t* text) {
  char temporary[PATH_MAX + 32];
  int fd;
  int err;

  snprintf(temporary, sizeof(temporary), "%s.%d.tmp", path, (int) getpid());
  /* O_EXCL follows no link that was left under that name. */
  unlink(temporary);
  fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd < 0)
    return errno;

  err = write_all(fd, text->base, text->len);
  if (close(fd) != 0 && err == 0)
    err = errno;
  if (err == 0 && rename(temporary, path) != 0)
    err = errno;
  if (err != 0)
    unlink(temporary);
  return err;
}
