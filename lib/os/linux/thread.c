/* What os/thread.h asks for, and POSIX has no call for. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>

#include "os/thread_name.h"

enum { THREAD_NAME_MAX = 15 };

bool uvs__thread_try_join(uv_thread_t thread) {
  return pthread_tryjoin_np(thread, NULL) == 0;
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

int uvs__thread_set_nice(int nice) {
  /* Linux keeps a nice value for each thread, and 0 names the calling one. */
  if (setpriority(PRIO_PROCESS, 0, nice) == 0)
    return 0;

  /* It was born nicer than that, and only privilege could undo it. */
  if (errno == EACCES && nice > 0)
    return 0;
  return uv_translate_sys_error(errno);
}
