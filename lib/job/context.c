/* The user's number that follows the work. A job has the one of its submitter,
 * and the runner gives it to the thread for each call. */
#include "job/runner.h"

uint64_t uvs__context_swap(uint64_t context) {
  if (uvs__self.calling != NULL && !uvs__thread_abandoned())
    uvs__runner_set_context(uvs__self.calling, context);
  return uvs__self_set_context(context);
}

void uvs_context_set(uint64_t id) {
  uvs__context_swap(id);
}

uint64_t uvs_context(void) {
  return uvs__self.context;
}
