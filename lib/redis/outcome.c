#include "redis/outcome.h"

#include <inttypes.h>
#include <stdio.h>

#include "redis/node.h"
#include "redis/pending.h"

typedef uvs__redis_job_t job_t;
typedef uvs__redis_connection_t connection_t;

static job_t* first_in(const uvs_redis_t* node, uvs__redis_stage_t stage) {
  return uvs__redis_list_first(&node->jobs.in[stage]);
}

/* Replies come in order, so one about `last` covers the jobs before it. */
static void free_through(job_t* last) {
  const uvs_redis_t* node = last->stream->node;
  job_t* job;

  while ((job = first_in(node, UVS__REDIS_REPORTED)) != last)
    uvs__redis_job_free(job);
  uvs__redis_job_free(last);
}

static void on_deleted(connection_t* connection,
                       const redisReply* reply,
                       void* arg) {
  const job_t* job = arg;

  uvs__redis_expect(
      connection, reply, REDIS_REPLY_INTEGER, "XDEL", job->view.stream);
}

/* Any count will do: another node may have done the job too. */
static void on_acknowledged(connection_t* connection,
                            const redisReply* reply,
                            void* arg) {
  job_t* last = arg;

  if (uvs__redis_expect(
          connection, reply, REDIS_REPLY_INTEGER, "XACK", last->view.stream))
    free_through(last);
}

/* One command for `job` and the like of it that follow. */
static void acknowledge(uvs_redis_t* node, job_t* job) {
  bool deletes = (node->config.options.flags & UVS_REDIS_DELETE) != 0;
  uvs__redis_command_t xack = {0};
  uvs__redis_command_t xdel = {0};
  size_t count = 0;
  job_t* last;

  UVS__REDIS_WORDS(&xack, "XACK", job->view.stream, node->config.options.group);
  if (deletes)
    UVS__REDIS_WORDS(&xdel, "XDEL", job->view.stream);

  do {
    UVS__REDIS_WORDS(&xack, job->view.id);
    if (deletes)
      UVS__REDIS_WORDS(&xdel, job->view.id);
    uvs__redis_job_reported(job);
    last = job;
    job = first_in(node, UVS__REDIS_ENDED);
  } while (++count < UVS__REDIS_MAX_BATCH && job != NULL &&
           job->stream == last->stream && job->outcome == last->outcome);

  /* First, so that the answer to XACK stands for both. */
  if (deletes)
    uvs__redis_send(&node->control, &xdel, on_deleted, last);
  uvs__redis_send(&node->control, &xack, on_acknowledged, last);
}

static void on_released(connection_t* connection,
                        const redisReply* reply,
                        void* arg) {
  job_t* job = arg;

  if (uvs__redis_expect(
          connection, reply, REDIS_REPLY_ARRAY, "XCLAIM", job->view.stream))
    free_through(job);
}

static uint32_t attempts_used(const job_t* job) {
  bool counts = job->started && job->outcome != UVS__REDIS_GIVE_BACK;

  return counts ? job->view.attempt : job->view.attempt - 1;
}

static uint64_t delay_ms(const job_t* job) {
  const uvs_redis_options_t* options = &job->stream->node->config.options;
  uint32_t doublings = job->view.attempt - 1;

  if (job->outcome == UVS__REDIS_RETRY)
    return (uint64_t) options->retry_delay_ms
           << (doublings < 31 ? doublings : 31);
  return job->outcome == UVS__REDIS_POSTPONE ? (uint64_t) options->claim_idle_ms
                                             : 0;
}

static void release(uvs_redis_t* node, job_t* job) {
  uvs__redis_command_t command = {0};

  uvs__redis_release_command(
      &command, job->stream, job->view.id, attempts_used(job), delay_ms(job));
  uvs__redis_job_reported(job);
  uvs__redis_send(&node->control, &command, on_released, job);
}

typedef struct {
  char text[48];
} failure_t;

/* A job that was never started here had used up its attempts before. */
static failure_t failure_of(const job_t* job) {
  failure_t failure = {"abandoned"};

  if (job->started)
    uv_err_name_r(job->status, failure.text, sizeof(failure.text));
  return failure;
}

static void add_dead_letter(uvs_redis_t* node, job_t* job) {
  failure_t failure = failure_of(job);
  char attempts[16];
  const char* const more[] = {"uvsched.stream",
                              job->view.stream,
                              "uvsched.id",
                              job->view.id,
                              "uvsched.attempts",
                              attempts,
                              "uvsched.error",
                              failure.text,
                              NULL};
  uvs_future_t* added;

  snprintf(attempts, sizeof(attempts), "%" PRIu32, attempts_used(job));
  if (uvs__redis_add_dead_letter(
          &added, node, job->stream->dead_letter, &job->view, more) == 0)
    uvs__redis_job_dead_lettering(job, added);
  else
    uvs__redis_job_ended(job, UVS__REDIS_POSTPONE);
}

/* Only now may the entry be acknowledged. A transaction would not do: Redis
 * carries on with one after a command of it has failed, and in a cluster the
 * two streams may be on different servers. */
static void on_dead_letter_stored(uvs_redis_t* node, job_t* job) {
  failure_t failure = failure_of(job);

  uvs__redis_job_ended(job, UVS__REDIS_ACKNOWLEDGE);
  uvs_meter_add(node->meters.of[UVS__REDIS_DEAD_LETTERED], 1);
  uvs__redis_report(node,
                    UVS_REDIS_DEAD_LETTER,
                    "job %s of \"%.200s\" went to \"%.200s\" after attempt "
                    "%" PRIu32 ": %s",
                    job->view.id,
                    job->view.stream,
                    job->stream->dead_letter,
                    attempts_used(job),
                    failure.text);
}

static void on_dead_letter_failed(uvs_redis_t* node, job_t* job) {
  const char* why = uvs_future_value(job->dead_letter);

  uvs__redis_report(node,
                    UVS_REDIS_REFUSED,
                    "job %s of \"%.200s\" is out of attempts, but stays "
                    "pending: %s",
                    job->view.id,
                    job->view.stream,
                    why != NULL ? why : "out of memory");
  uvs__redis_job_ended(job, UVS__REDIS_POSTPONE);
}

void uvs__redis_outcomes_collect(uvs_redis_t* node) {
  job_t* job;

  while ((job = first_in(node, UVS__REDIS_DEAD_LETTERING)) != NULL &&
         uvs_future_status(job->dead_letter) != UVS_PENDING) {
    int status = uvs_future_status(job->dead_letter);

    /* Only this node knows why the job failed, so it outwaits an outage. */
    if (status == UV_ENOTCONN && !node->jobs.cancelled)
      uvs__redis_job_ended(job, UVS__REDIS_MAKE_DEAD_LETTER);
    else if (status == 0)
      on_dead_letter_stored(node, job);
    else
      on_dead_letter_failed(node, job);
  }
}

void uvs__redis_outcomes_send(uvs_redis_t* node) {
  job_t* job;

  while ((job = first_in(node, UVS__REDIS_ENDED)) != NULL) {
    if (job->outcome == UVS__REDIS_ACKNOWLEDGE)
      acknowledge(node, job);
    else if (job->outcome == UVS__REDIS_MAKE_DEAD_LETTER)
      add_dead_letter(node, job);
    else
      release(node, job);
  }
}

void uvs__redis_outcomes_requeue(uvs_redis_t* node) {
  job_t* job;

  while ((job = first_in(node, UVS__REDIS_REPORTED)) != NULL)
    uvs__redis_job_ended(job, job->outcome);
}

size_t uvs__redis_outcomes_abandon(uvs_redis_t* node) {
  size_t count = 0;
  job_t* job;

  for (; (job = first_in(node, UVS__REDIS_ENDED)) != NULL; count++)
    uvs__redis_job_free(job);
  return count;
}
