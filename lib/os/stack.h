/* The stack of another thread. One thread asks, goes on with its work, and
 * comes back for the answer, so it never waits for a thread that is stuck. */
#ifndef UVS_OS_STACK_H
#define UVS_OS_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UVS__STACK_DEPTH = 48 };

/* An address within each function, the innermost first. */
typedef struct {
  size_t depth;
  uintptr_t frames[UVS__STACK_DEPTH];
} uvs__stack_t;

typedef struct uvs__stack_request_s uvs__stack_request_t;

/* As uvs_stack_capture_enable(). */
int uvs__stack_enable(int signum);
/* Lets the calling thread answer from now on, whatever signals it blocked. It
 * is cheap enough to call for each time slice. */
void uvs__stack_accept_requests(void);

/* NULL if stacks are off, the thread has ended, or too many are asked for. */
uvs__stack_request_t* uvs__stack_request(uint64_t thread_id);
bool uvs__stack_answered(const uvs__stack_request_t* request);
/* Ends the request. With no answer so far, the depth is 0. */
void uvs__stack_collect(uvs__stack_request_t* request, uvs__stack_t* stack);

#endif
