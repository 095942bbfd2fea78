#include "preload/linked_in.h"

#include <string.h>

#include "preload/message.h"

/* Whether the bytes hold one string that is `head` followed by `tail`. */
static bool holds_string(const char* bytes,
                         size_t size,
                         const char* head,
                         const char* tail) {
  const char* end = bytes + size;

  while ((bytes = memmem(bytes, (size_t) (end - bytes), head, strlen(head))) !=
         NULL) {
    bytes += strlen(head);
    if ((size_t) (end - bytes) > strlen(tail) &&
        memcmp(bytes, tail, strlen(tail) + 1) == 0)
      return true;
  }
  return false;
}

/* A stripped program has no symbols to look for, but it has libuv's strings.
 * The first is the pool's, though a program that only sets the variable has it
 * too. The second is that of uv_strerror() and uv_err_name(). Each is given in
 * two parts, or else the launcher would hold them, and warn of itself. */
bool uvs__holds_libuv_pool(const char* bytes, size_t size) {
  return holds_string(bytes, size, "UV_THREADPOOL", "_SIZE") &&
         holds_string(bytes, size, "Unknown system", " error %d");
}

void uvs__warn_linked_in(const char* program) {
  uvs__say(
      "uvsched: warning: %s has libuv linked in, so it keeps libuv's pool; use "
      "a build that loads libuv.so, such as Debian's or conda-forge's, or "
      "rebuild it with <uvsched/redirect.h>",
      program);
}
