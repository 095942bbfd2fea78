#include "redis/outcome.h"

#include <stdio.h>
#include <stdlib.h>

#include "redis/job.h"
#include "redis/report.h"

typedef uvs__redis_job_t job_t;

static void move(job_t* job, uvs__redis_jobs_t* from, uvs__redis_jobs_t* to) {
  TAILQ_REMOVE(from, job, link);
  TAILQ_INSERT_TAIL(to, job, link);
}

static void forget(uvs__redis_jobs_t* list, job_t* job, size_t count) {
  job_t* next;

  for (; job != NULL && count > 0; job = next, count--) {
    next = TAILQ_NEXT(job, link);
    TAILQ_REMOVE(list, job, link);
    free(job);
  }
}

static void on_deleted(redisAsyncContext* context, void* reply, void* stream) {
  uvs__redis_expect(context, reply, REDIS_REPLY_INTEGER, "XDEL", stream);
}

/* Any count will do: another node may have done the job too. */
static void on_acknowledged(redisAsyncContext* context,
                            void* reply,
                            void* arg) {
  job_t* job = arg;

  if (uvs__redis_expect(
          context, reply, REDIS_REPLY_INTEGER, "XACK", job->view.stream))
    forget(&job->source->node->told, job, job->batch);
}

/* One command for `first` and the like of it that follow. */
static void acknowledge(uvs_redis_t* node, job_t* first) {
  bool deletes = (node->options.flags & UVS_REDIS_DELETE) != 0;
  const char* stream = first->view.stream;
  uvs__redis_command_t xack = {0};
  uvs__redis_command_t xdel = {0};
  job_t* job = first;

  UVS__REDIS_WORDS(&xack, "XACK", stream, node->options.group);
  if (deletes)
    UVS__REDIS_WORDS(&xdel, "XDEL", stream);

  first->batch = 0;
  do {
    UVS__REDIS_WORDS(&xack, job->view.id);
    if (deletes)
      UVS__REDIS_WORDS(&xdel, job->view.id);
    move(job, &node->ended, &node->told);
    job = TAILQ_FIRST(&node->ended);
  } while (++first->batch < UVS__REDIS_MAX_BATCH && job != NULL &&
           job->source == first->source && job->outcome == first->outcome);

  /* First, so that the answer to XACK stands for both. */
  if (deletes)
    uvs__redis_send(&node->session.main, &xdel, on_deleted, (void*) stream);
  uvs__redis_send(&node->session.main, &xack, on_acknowledged, first);
}

static void on_released(redisAsyncContext* context, void* reply, void* arg) {
  job_t* job = arg;

  if (uvs__redis_expect(
          context, reply, REDIS_REPLY_ARRAY, "XCLAIM", job->view.stream))
    forget(&job->source->node->told, job, 1);
}

/* Backdates the entry so that it turns idle when its next attempt is due. The
 * wait then takes no room on any node, and outlives this one. */
static void release(uvs_redis_t* node, job_t* job) {
  uint64_t idle_ms = (uint64_t) node->options.claim_idle_ms;
  uint32_t used = job->view.attempt - 1;
  uvs__redis_command_t command = {0};
  uvs__redis_number_t idle;
  uvs__redis_number_t deliveries;

  if (job->outcome == UVS__REDIS_RETRY) {
    uint64_t delay_ms = (uint64_t) node->options.retry_delay_ms
                        << (used < 31 ? used : 31);

    idle_ms -= delay_ms < idle_ms ? delay_ms : idle_ms;
    used++;
  }

  idle = uvs__redis_number(idle_ms);
  deliveries = uvs__redis_number(used);
  UVS__REDIS_WORDS(&command, "XCLAIM", job->view.stream, node->options.group);
  UVS__REDIS_WORDS(&command, UVS__REDIS_NOBODY, "0", job->view.id, "JUSTID");
  UVS__REDIS_WORDS(&command, "IDLE", idle.text, "RETRYCOUNT", deliveries.text);
  move(job, &node->ended, &node->told);
  uvs__redis_send(&node->session.main, &command, on_released, job);
}

/* A job that was never started here had used up its attempts before. */
static uint32_t attempts_made(const job_t* job) {
  return job->started ? job->view.attempt : job->view.attempt - 1;
}

static void describe_failure(const job_t* job, char* text, size_t size) {
  if (job->started)
    uv_err_name_r(job->status, text, size);
  else
    snprintf(text, size, "abandoned");
}

/* Only now may the entry be acknowledged. A transaction would not do: Redis
 * carries on with one after a command of it has failed. */
static void on_buried(redisAsyncContext* context, void* answer, void* arg) {
  const redisReply* reply = answer;
  uvs__redis_fault_t fault = {0};
  job_t* job = arg;
  uvs_redis_t* node = job->source->node;
  char failure[48];

  if (!uvs__redis_heard(context, reply))
    return;

  if (reply->type != REDIS_REPLY_STRING) {
    uvs__redis_fault_reply(&fault, reply, "XADD", job->source->dead_letter);
    UVS__REDIS_REPORT(node,
                      UVS_REDIS_REFUSED,
                      "job %s of \"%.200s\" is out of attempts, but stays "
                      "pending: %s",
                      job->view.id,
                      job->view.stream,
                      fault.text);
    forget(&node->told, job, 1);
    return;
  }

  job->outcome = UVS__REDIS_ACKNOWLEDGE;
  move(job, &node->told, &node->ended);
  uvs_meter_add(node->meters[UVS__REDIS_DEAD_LETTERED], 1);
  describe_failure(job, failure, sizeof(failure));
  UVS__REDIS_REPORT(node,
                    UVS_REDIS_DEAD_LETTER,
                    "job %s of \"%.200s\" went to \"%.200s\" after attempt %u: "
                    "%s",
                    job->view.id,
                    job->view.stream,
                    job->source->dead_letter,
                    (unsigned) attempts_made(job),
                    failure);
}

static void bury(uvs_redis_t* node, job_t* job) {
  uvs__redis_number_t attempts = uvs__redis_number(attempts_made(job));
  uvs__redis_command_t command = {0};
  char failure[48];

  describe_failure(job, failure, sizeof(failure));
  UVS__REDIS_WORDS(&command, "XADD", job->source->dead_letter, "*");
  uvs__redis_fields(&command, job->fields, job->view.field_count);
  UVS__REDIS_WORDS(&command, "uvsched.stream", job->view.stream);
  UVS__REDIS_WORDS(&command, "uvsched.id", job->view.id);
  UVS__REDIS_WORDS(&command, "uvsched.attempts", attempts.text);
  UVS__REDIS_WORDS(&command, "uvsched.error", failure);
  move(job, &node->ended, &node->told);
  uvs__redis_send(&node->session.main, &command, on_buried, job);
}

void uvs__redis_outcomes_send(uvs_redis_t* node) {
  while (!TAILQ_EMPTY(&node->ended)) {
    job_t* job = TAILQ_FIRST(&node->ended);

    if (job->outcome == UVS__REDIS_ACKNOWLEDGE)
      acknowledge(node, job);
    else if (job->outcome == UVS__REDIS_BURY)
      bury(node, job);
    else
      release(node, job);
  }
}

void uvs__redis_outcomes_requeue(uvs_redis_t* node) {
  TAILQ_CONCAT(&node->ended, &node->told, link);
}

void uvs__redis_outcomes_abandon(uvs_redis_t* node) {
  forget(&node->ended, TAILQ_FIRST(&node->ended), SIZE_MAX);
}

static void on_renewed(redisAsyncContext* context, void* reply, void* stream) {
  uvs__redis_expect(context, reply, REDIS_REPLY_ARRAY, "XCLAIM", stream);
}

/* With JUSTID, a claim does not count as a delivery. */
static void send_renewal(const uvs__redis_source_t* source,
                         uvs__redis_command_t* command) {
  UVS__REDIS_WORDS(command, "JUSTID");
  uvs__redis_send(
      &source->node->session.main, command, on_renewed, (void*) source->name);
}

void uvs__redis_renew(uvs_redis_t* node, uint64_t age_ms) {
  const uvs__redis_source_t* source = NULL;
  uint64_t now = uv_now(&node->loop);
  uvs__redis_command_t command = {0};

  for (job_t* job = TAILQ_FIRST(&node->running); job != NULL;
       job = TAILQ_NEXT(job, link)) {
    if (now - job->renewed < age_ms)
      continue;

    if (command.count > 0 &&
        (job->source != source || command.count >= UVS__REDIS_MAX_BATCH))
      send_renewal(source, &command);
    if (command.count == 0) {
      source = job->source;
      UVS__REDIS_WORDS(&command, "XCLAIM", source->name, node->options.group);
      UVS__REDIS_WORDS(&command, node->consumer, "0");
    }
    UVS__REDIS_WORDS(&command, job->view.id);
    job->renewed = now;
  }

  if (command.count > 0)
    send_renewal(source, &command);
}
