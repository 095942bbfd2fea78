/* POSIX gives a thread no number and no name, and every join may wait. */
#include "os/thread.h"

#include <stdatomic.h>

#include "os/compiler.h"
#include "os/thread_id.h"

uint64_t uvs__thread_id(void) {
  static _Atomic(uint64_t) last_id;
  static UVS__THREAD_LOCAL uint64_t id;

  /* Relaxed: the number need only be new. */
  if (id == 0)
    id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
  return id;
}

bool uvs__thread_try_join(uv_thread_t thread) {
  bool cancellable = uvs__thread_allow_cancel(false);

  uv_thread_join(&thread);
  uvs__thread_allow_cancel(cancellable);
  return true;
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  (void) name;
  (void) suffix;
}

void uvs__thread_get_name(char* name, size_t size) {
  (void) size;
  name[0] = '\0';
}
