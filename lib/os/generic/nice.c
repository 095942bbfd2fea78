#include "os/thread.h"

int uvs__thread_set_nice(int nice) {
  (void) nice;
  return UV_ENOTSUP;
}
