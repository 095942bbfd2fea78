/* The uv_loops whose thread the library knows, over the whole process: private
 * ones, and those that have a loop executor. */
#ifndef UVS_EXEC_KNOWN_LOOPS_H
#define UVS_EXEC_KNOWN_LOOPS_H

#include <stdbool.h>
#include <uv.h>

#include "base/list.h"

typedef struct {
  uvs__link_t link;
  const uv_loop_t* uv;
} uvs__known_loop_t;

/* Any thread. */
void uvs__known_loops_add(uvs__known_loop_t* entry, const uv_loop_t* uv);
void uvs__known_loops_remove(uvs__known_loop_t* entry);
bool uvs__known_loops_have(const uv_loop_t* uv);

#endif
