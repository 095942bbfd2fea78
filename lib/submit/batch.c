/* Many tasks in one call. Each run of them that is fit for the fast path shares
 * one taking of permits, one push and one wake-up; the others go one by one. */
#include "submit/fast_path.h"
#include "submit/take.h"

/* Threads can start on a long batch while the rest of it is being taken. */
enum { LONGEST_RUN = 256 };

typedef struct {
  uvs_executor_t* executor;
  uvs_post_cb post; /* or else the next two */
  uvs_work_cb work;
  uvs_done_cb done;
} batch_t;

static inline bool take_if_fast(const batch_t* batch,
                                uvs_task_t* task,
                                bool replies) {
  if (task == NULL || task->priority != UVS_PRIORITY_NORMAL)
    return false;
  if (replies &&
      (task->expire_ms != 0 ||
       !uvs__reply_is_fast(batch->executor->engine,
                           uvs__reply_executor(batch->executor, task))))
    return false;
  if (uvs__take_task(batch->executor, task, batch->done, 0) != 0)
    return false;

  if (replies)
    uvs__job_of(task)->work = batch->work;
  else
    uvs__job_of(task)->post = batch->post;
  return true;
}

/* Links them as the inbox would, had they been pushed one by one. */
static inline void push_run(uvs__pool_t* pool,
                            uvs_task_t* const* tasks,
                            size_t count,
                            bool replies) {
  uvs__link_t* newest = NULL;

  for (size_t i = 0; i < count; i++) {
    uvs__job_t* job = uvs__job_of(tasks[i]);
    size_t hint = i >= UVS__PREFETCH_DISTANCE ? i - UVS__PREFETCH_DISTANCE : i;

    job->link = (uvs__link_t){newest, &uvs__job_of(tasks[hint])->link};
    newest = &job->link;
    uvs__fast_admit(pool->executor.engine, job, replies);
  }
  uvs__inbox_push_chain(&pool->inbox, &uvs__job_of(tasks[0])->link, newest);
  uvs__fast_end(pool, count, replies);
}

/* Returns how many it started, which may be none. */
static inline size_t start_run(const batch_t* batch,
                               uvs_task_t* const* tasks,
                               size_t count,
                               bool replies) {
  uvs__pool_t* pool = uvs__fast_pool(batch->executor);
  size_t taken = 0;
  size_t permits;

  if (!uvs__executor_is_fast(batch->executor) ||
      uvs__engine_is_mine(batch->executor->engine))
    return 0;

  while (taken < count && taken < LONGEST_RUN &&
         take_if_fast(batch, tasks[taken], replies))
    taken++;

  permits = taken > 0 ? uvs__fast_begin(pool, taken) : 0;
  while (taken > permits)
    uvs__job_set(uvs__job_of(tasks[--taken]), UVS__IDLE);
  if (taken > 0)
    push_run(pool, tasks, taken, replies);
  return taken;
}

static inline ssize_t start_batch(const batch_t* batch,
                                  uvs_task_t* const* tasks,
                                  size_t count,
                                  bool replies) {
  size_t accepted = 0;

  if (batch->executor == NULL || (tasks == NULL && count > 0) ||
      count > SIZE_MAX / sizeof(void*))
    return UV_EINVAL;

  while (accepted < count) {
    size_t run = start_run(batch, tasks + accepted, count - accepted, replies);
    int err = 0;

    if (run == 0)
      err =
          replies
              ? uvs_submit(
                    batch->executor, tasks[accepted], batch->work, batch->done)
              : uvs_post(batch->executor, tasks[accepted], batch->post);
    if (err != 0)
      return accepted > 0 ? (ssize_t) accepted : err;
    accepted += run > 0 ? run : 1;
  }
  return (ssize_t) accepted;
}

ssize_t uvs_post_many(uvs_executor_t* executor,
                      uvs_task_t* const* tasks,
                      size_t count,
                      uvs_post_cb cb) {
  const batch_t batch = {.executor = executor, .post = cb};

  return cb != NULL ? start_batch(&batch, tasks, count, false) : UV_EINVAL;
}

ssize_t uvs_submit_many(uvs_executor_t* executor,
                        uvs_task_t* const* tasks,
                        size_t count,
                        uvs_work_cb work,
                        uvs_done_cb done) {
  const batch_t batch = {.executor = executor, .work = work, .done = done};

  return done != NULL ? start_batch(&batch, tasks, count, true) : UV_EINVAL;
}
