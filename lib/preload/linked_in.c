#include "preload/linked_in.h"

#include <string.h>

#include "preload/message.h"

/* A stripped program has no symbols to look for, but every libuv's pool has the
 * string "UV_THREADPOOL_SIZE". It is matched in two parts, or else the launcher
 * would hold it too, and warn of itself when one launcher starts another. */
bool uvs__holds_libuv_pool(const char* bytes, size_t size) {
  static const char head[] = "UV_THREADPOOL";
  static const char tail[] = "_SIZE";
  const char* end = bytes + size;

  while ((bytes = memmem(bytes, (size_t) (end - bytes), head, strlen(head))) !=
         NULL) {
    bytes += strlen(head);
    if ((size_t) (end - bytes) >= sizeof(tail) &&
        memcmp(bytes, tail, sizeof(tail)) == 0)
      return true;
  }
  return false;
}

void uvs__warn_linked_in(const char* program) {
  uvs__say(
      "uvsched: warning: %s has libuv linked in, so it keeps libuv's pool; use "
      "a build that loads libuv.so, such as Debian's or conda-forge's, or "
      "rebuild it with <uvsched/redirect.h>",
      program);
}
