/* For a system that shows a thread's call only to a debugger. */
#include "os/thread_id.h"

void uvs__thread_system_call(uint64_t thread_id, char* name, size_t size) {
  (void) thread_id;
  (void) size;
  name[0] = '\0';
}
