#include "exec/hold.h"

#include "exec/slot.h"

/* `holds` is sequentially consistent throughout: a holder goes on to read
 * whether the thread is there, and a thread that has left goes on to read it.
 */
bool uvs__hold_count(uvs_executor_t* executor) {
  uint32_t holds = atomic_load(&executor->holds);

  do {
    if (holds & UVS__CLOSED)
      return false;
  } while (!atomic_compare_exchange_weak(&executor->holds, &holds, holds + 1));
  return true;
}

void uvs__hold_uncount(uvs_executor_t* executor) {
  if (atomic_fetch_sub(&executor->holds, 1) == (UVS__CLOSED | 1))
    executor->ops->drained(executor);
}

static int hold_loop(uvs_executor_t* executor,
                     uvs__job_t* job,
                     uint16_t local_flag) {
  if (executor->crew != NULL && !uvs__crew_accepts(executor->crew))
    return UV_ESHUTDOWN;
  if (!uvs__loop_is_mine(executor))
    return uvs__hold_count(executor) ? 0 : UV_ESHUTDOWN;
  if (uvs__executor_closed(executor))
    return UV_ESHUTDOWN;

  uvs__loop_hold_local(uvs__loop_of(executor));
  job->flags |= local_flag;
  return 0;
}

static inline int hold_private(uvs_executor_t* executor) {
  int err;

  if (executor->counts_holds && !uvs__hold_count(executor))
    return UV_ESHUTDOWN;

  err = uvs__slots_staff(executor);
  if (err != 0)
    uvs__unhold(executor, false);
  return err;
}

static int reserve_private(uvs_executor_t* reply) {
  uvs__refs_t* visit = uvs__visit(reply);
  uvs__crew_t* crew = reply->crew;
  int err = uvs__crew_enter(crew);

  if (err == 0) {
    err = hold_private(reply);
    if (err != 0)
      uvs__crew_exit(crew);
  }

  uvs__leave(visit);
  return err;
}

static int reserve(uvs__job_t* job) {
  uvs__crew_t* origin = job->executor->crew;
  uvs_executor_t* reply = job->reply;
  uvs__refs_t* visit;
  int err;

  err = uvs__executor_private(reply)
            ? reserve_private(reply)
            : hold_loop(reply, job, UVS__JOB_LOCAL_REPLY);
  if (err != 0 || origin == NULL || origin == reply->crew)
    return err;

  /* A scheduler's close callback follows every `done`, wherever that runs. */
  if (uvs__hold_count(&origin->host.executor)) {
    job->flags |= UVS__JOB_ABROAD;
    return 0;
  }

  visit = uvs__visit(reply);
  uvs__unreserve(reply, job->flags, origin);
  uvs__leave(visit);
  return UV_ESHUTDOWN;
}

void uvs__unreserve(uvs_executor_t* reply,
                    unsigned flags,
                    uvs__crew_t* origin) {
  uvs__crew_t* crew = uvs__executor_private(reply) ? reply->crew : NULL;

  uvs__unhold(reply, flags & UVS__JOB_LOCAL_REPLY);
  if (crew != NULL)
    uvs__crew_exit(crew);

  if (flags & UVS__JOB_ABROAD) {
    uvs__refs_t* visit = uvs__visit(&origin->host.executor);

    uvs__hold_uncount(&origin->host.executor);
    uvs__leave(visit);
  }
}

static void unreserve_refused(uvs__job_t* job) {
  uvs__refs_t* visit;

  if (job->reply == NULL)
    return;

  visit = uvs__visit(job->reply);
  uvs__unreserve(job->reply, job->flags, job->executor->crew);
  uvs__leave(visit);
}

int uvs__hold_all(uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  int err = job->reply != NULL ? reserve(job) : 0;

  if (err != 0 || (job->flags & UVS__JOB_WAITER))
    return err;

  err = uvs__executor_private(executor)
            ? hold_private(executor)
            : hold_loop(executor, job, UVS__JOB_LOCAL);
  if (err != 0)
    unreserve_refused(job);
  return err;
}

void uvs__unhold_all(uvs__job_t* job) {
  unreserve_refused(job);
  if (!(job->flags & UVS__JOB_WAITER))
    uvs__unhold(job->executor, job->flags & UVS__JOB_LOCAL);
}
