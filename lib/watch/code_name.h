/* How reports write the user's functions and stacks. */
#ifndef UVS_WATCH_CODE_NAME_H
#define UVS_WATCH_CODE_NAME_H

#include "base/text.h"
#include "os/stack.h"

/* Any name fits. */
enum { UVS__CODE_NAME_SIZE = 512 };

/* It ends at the call of `function`, if that is on the stack: what lies beyond
 * is the library, and the same in every report. */
void uvs__write_stack(uvs__text_t* out,
                      const uvs__stack_t* stack,
                      uintptr_t function);

#endif
