/* Ending jobs that wait, from any thread. */
#ifndef UVS_EXEC_DROP_H
#define UVS_EXEC_DROP_H

#include "exec/executor.h"

/* Takes a job that the caller turned from QUEUED to DROPPING out of its queue.
 * uvs__drop_fetched() must follow. */
void uvs__drop_fetch(uvs__job_t* job);
/* Needs a visit to the job's executor. */
void uvs__drop_fetched(uvs__job_t* job, int status);

/* Ends jobs that the caller owns and has unlinked. Needs a visit. */
void uvs__drop_claimed(uvs__list_t* claimed, int status);

/* Cancels every QUEUED job of the crew's executors and its host. */
void uvs__drop_all_queued(uvs__crew_t* crew);

#endif
