#include "preload/reach.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "preload/linked_in.h"
#include "preload/message.h"

static bool is_program(const char* path, struct stat* info) {
  return stat(path, info) == 0 && S_ISREG(info->st_mode) &&
         access(path, X_OK) == 0;
}

static bool find_program(const char* name,
                         char path[PATH_MAX],
                         struct stat* info) {
  const char* search = getenv("PATH");

  if (strchr(name, '/') != NULL)
    search = "";
  else if (search == NULL)
    search = "/bin:/usr/bin";

  do {
    int length = (int) strcspn(search, ":");

    snprintf(path,
             PATH_MAX,
             "%.*s%s%s",
             length,
             search,
             length > 0 ? "/" : "",
             name);
    if (is_program(path, info))
      return true;
    search += length;
  } while (*search++ == ':');
  return false;
}

static bool gains_privileges(const char* path, const struct stat* info) {
  return ((info->st_mode & S_ISUID) != 0 && info->st_uid != getuid()) ||
         ((info->st_mode & S_ISGID) != 0 && info->st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Whether it is an ELF file that names no dynamic linker. */
static bool is_static(int fd) {
  ElfW(Ehdr) header;
  ElfW(Phdr) segment;

  if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof(segment))
    return false;

  for (size_t i = 0; i < header.e_phnum; i++) {
    off_t offset = (off_t) (header.e_phoff + i * sizeof(segment));

    if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment) ||
        segment.p_type == PT_INTERP)
      return false;
  }
  return true;
}

static bool file_holds_libuv_pool(int fd, size_t size) {
  void* bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
  bool found;

  if (bytes == MAP_FAILED)
    return false;
  found = uvs__holds_libuv_pool(bytes, size);
  munmap(bytes, size);
  return found;
}

void uvs__warn_if_preload_ignored(const char* program) {
  char path[PATH_MAX];
  struct stat info;
  int fd;

  if (!find_program(program, path, &info))
    return;

  if (gains_privileges(path, &info)) {
    uvs__say(
        "uvsched: warning: %s gains privileges when it starts, so it ignores "
        "LD_PRELOAD and keeps libuv's pool; give the privileges to the command "
        "that starts uvsched-run",
        program);
    return;
  }

  /* A static program without libuv may well start a child that loads it. */
  fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return;
  if (is_static(fd) && file_holds_libuv_pool(fd, (size_t) info.st_size))
    uvs__warn_linked_in(program);
  close(fd);
}
