/* What os/thread.h and os/thread_id.h ask for, and POSIX has no call for. */
#include "os/thread.h"

#include <errno.h>
#include <pthread.h>
#include <pthread_np.h>

#include "os/thread_id.h"
#include "os/thread_name.h"

enum { THREAD_NAME_MAX = 19 };

uint64_t uvs__thread_id(void) {
  return (uint64_t) pthread_getthreadid_np();
}

bool uvs__thread_try_join(uv_thread_t thread) {
  const struct timespec long_ago = {0};
  bool cancellable = uvs__thread_allow_cancel(false);
  int err = pthread_timedjoin_np(thread, NULL, &long_ago);

  uvs__thread_allow_cancel(cancellable);
  return err != ETIMEDOUT;
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  char text[THREAD_NAME_MAX + 1];

  uvs__format_thread_name(text, sizeof(text), name, suffix);
  pthread_setname_np(pthread_self(), text);
}

void uvs__thread_get_name(char* name, size_t size) {
  if (pthread_getname_np(pthread_self(), name, size) != 0)
    name[0] = '\0';
}
