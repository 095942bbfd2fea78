/* An executor for any loop that the calling thread runs, to send replies to. It
 * exists only while it has users, or jobs and replies of that thread's, so the
 * loop's owner has nothing to close. */
#ifndef UVS_EXEC_HOME_H
#define UVS_EXEC_HOME_H

#include "uvsched/base.h"

/* Both on the loop's thread. */
int uvs__home_acquire(uv_loop_t* uv, uvs_executor_t** executor);
void uvs__home_release(uvs_executor_t* executor);

#endif
