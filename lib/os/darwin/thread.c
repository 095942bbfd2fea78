/* What os/thread.h and os/thread_id.h ask for, and POSIX has no call for. */
#include "os/thread.h"

#include <libproc.h>
#include <pthread.h>
#include <unistd.h>

#include "os/thread_id.h"
#include "os/thread_name.h"

enum { THREAD_NAME_MAX = 63 };

uint64_t uvs__thread_id(void) {
  uint64_t id;

  pthread_threadid_np(NULL, &id);
  return id;
}

/* The kernel knows a thread until it has run its destructors. pthread_kill()
 * would not do, as it fails from the moment that the thread begins to exit. */
bool uvs__thread_try_join(uv_thread_t thread) {
  struct proc_threadinfo info;
  bool cancellable;
  uint64_t id;

  if (pthread_threadid_np(thread, &id) == 0 &&
      proc_pidinfo(getpid(), PROC_PIDTHREADID64INFO, id, &info, sizeof(info)) >
          0)
    return false;

  cancellable = uvs__thread_allow_cancel(false);
  uv_thread_join(&thread);
  uvs__thread_allow_cancel(cancellable);
  return true;
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  char text[THREAD_NAME_MAX + 1];

  uvs__format_thread_name(text, sizeof(text), name, suffix);
  pthread_setname_np(text);
}

void uvs__thread_get_name(char* name, size_t size) {
  if (pthread_getname_np(pthread_self(), name, size) != 0)
    name[0] = '\0';
}
