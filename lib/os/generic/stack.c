/* For a system on which one thread cannot have another's stack. */
#include "os/stack.h"

#include <uv.h>

int uvs__stack_enable(int signum) {
  (void) signum;
  return UV_ENOTSUP;
}

void uvs__stack_accept_requests(void) {}

uvs__stack_request_t* uvs__stack_request(uint64_t thread_id) {
  (void) thread_id;
  return NULL;
}

bool uvs__stack_answered(const uvs__stack_request_t* request) {
  (void) request;
  return false;
}

void uvs__stack_collect(uvs__stack_request_t* request, uvs__stack_t* stack) {
  (void) request;
  stack->depth = 0;
}
