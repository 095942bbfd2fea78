#include "redis/job.h"

#include <stdlib.h>
#include <string.h>

#include "redis/report.h"

typedef uvs__redis_job_t job_t;

static job_t* job_of(const uvs_redis_job_t* view) {
  return (job_t*) view;
}

size_t uvs__redis_room(const uvs_redis_t* node) {
  if (node->intake.stopped)
    return 0;
  return (size_t) node->options.max_in_flight - node->in_flight;
}

static void end(job_t* job, uvs__redis_outcome_t outcome) {
  job->outcome = outcome;
  TAILQ_INSERT_TAIL(&job->source->node->ended, job, link);
}

static uvs__redis_outcome_t judge(const job_t* job) {
  const uvs_redis_t* node = job->source->node;

  if (job->status >= 0)
    return UVS__REDIS_ACKNOWLEDGE;
  if (!job->started || node->closing.overdue)
    return UVS__REDIS_GIVE_BACK;
  if (job->view.attempt < (uint32_t) node->options.max_attempts)
    return UVS__REDIS_RETRY;
  return UVS__REDIS_BURY;
}

static void finish(job_t* job) {
  uvs_redis_t* node = job->source->node;

  if (job->awaited != NULL && job->status >= 0)
    job->status = uvs_future_status(job->awaited);
  uvs_future_release(job->awaited);

  TAILQ_REMOVE(&node->running, job, link);
  node->in_flight--;
  end(job, judge(job));

  uvs_meter_add(node->meters[UVS__REDIS_IN_FLIGHT], -1);
  if (job->outcome == UVS__REDIS_ACKNOWLEDGE)
    uvs_meter_add(node->meters[UVS__REDIS_SUCCEEDED], 1);
  if (job->outcome == UVS__REDIS_RETRY)
    uvs_meter_add(node->meters[UVS__REDIS_RETRIED], 1);
}

static int work(uvs_task_t* task) {
  job_t* job = task->data;
  const uvs_redis_options_t* options = &job->source->node->options;

  job->started = true;
  return options->handler(&job->view, options->data);
}

static void on_returned(uvs_task_t* task, int status) {
  job_t* job = task->data;

  job->returned = true;
  job->status = status;
  if (job->awaited == NULL || job->settled)
    finish(job);
  else if (job->source->node->closing.overdue)
    uvs_future_cancel(job->awaited);
}

static int on_settled(uvs_future_t* self, uvs_future_t* source, void* arg) {
  job_t* job = arg;

  (void) self;
  (void) source;
  job->settled = true;
  if (job->returned)
    finish(job);
  return 0;
}

/* The node's own bound has admitted the job. As a timer that is due, it meets
 * no full policy, which could drop it or run it on this thread. */
static void start(job_t* job) {
  uvs_redis_t* node = job->source->node;
  int err =
      uvs_schedule(node->options.executor, &job->task, work, on_returned, 0);

  if (err != 0) {
    node->intake.stopped = true;
    end(job, UVS__REDIS_GIVE_BACK);
    UVS__REDIS_REPORT(node,
                      UVS_REDIS_REFUSED,
                      "the executor refused a job (%s), so this node takes no "
                      "more; close a node before its scheduler",
                      uv_err_name(err));
    return;
  }

  TAILQ_INSERT_TAIL(&node->running, job, link);
  node->in_flight++;
  uvs_meter_add(node->meters[UVS__REDIS_IN_FLIGHT], 1);
}

bool uvs__redis_is_entry(const redisReply* entry) {
  const redisReply* strings;

  if (entry->type != REDIS_REPLY_ARRAY || entry->elements < 2 ||
      entry->element[0]->type != REDIS_REPLY_STRING)
    return false;

  strings = entry->element[1];
  if (strings->type != REDIS_REPLY_ARRAY || strings->elements % 2 != 0)
    return false;

  for (size_t i = 0; i < strings->elements; i++) {
    if (strings->element[i]->type != REDIS_REPLY_STRING)
      return false;
  }
  return true;
}

/* hiredis ends each string with a NUL. */
static uv_buf_t copy(char** cursor, const redisReply* string) {
  uv_buf_t bytes = {.base = *cursor, .len = string->len};

  memcpy(*cursor, string->str, string->len + 1);
  *cursor += string->len + 1;
  return bytes;
}

static job_t* create(uvs__redis_source_t* source, const redisReply* entry) {
  const redisReply* strings = entry->element[1];
  size_t count = strings->elements / 2;
  size_t size = entry->element[0]->len + 1;
  char* cursor;
  job_t* job;

  for (size_t i = 0; i < strings->elements; i++)
    size += strings->element[i]->len + 1;

  job = malloc(sizeof(*job) + count * sizeof(*job->fields) + size);
  if (job == NULL)
    return NULL;

  *job = (job_t){
      .view = {.stream = source->name,
               .fields = job->fields,
               .field_count = count,
               .priority = source->priority},
      .task = {.data = job, .label = "redis job", .priority = source->priority},
      .source = source,
      .renewed = uv_now(&source->node->loop)};

  cursor = (char*) &job->fields[count];
  job->view.id = copy(&cursor, entry->element[0]).base;
  for (size_t i = 0; i < count; i++) {
    job->fields[i].name = copy(&cursor, strings->element[2 * i]);
    job->fields[i].value = copy(&cursor, strings->element[2 * i + 1]);
  }
  return job;
}

void uvs__redis_job_accept(uvs__redis_source_t* source,
                           const redisReply* entry,
                           uint32_t attempt) {
  uvs_redis_t* node = source->node;
  job_t* job = create(source, entry);

  /* The entry stays pending, and is claimed once it is idle. */
  if (job == NULL) {
    uvs__redis_fault(&node->session.fault, UV_ENOMEM, "out of memory");
    return;
  }

  job->view.attempt = attempt;
  if (attempt > (uint32_t) node->options.max_attempts)
    end(job, UVS__REDIS_BURY);
  else if (uvs__redis_room(node) == 0)
    end(job, UVS__REDIS_GIVE_BACK);
  else
    start(job);
}

/* A cancel never calls back from inside: this loop's queue cannot be full. */
void uvs__redis_jobs_cancel(uvs_redis_t* node) {
  job_t* next;

  for (job_t* job = TAILQ_FIRST(&node->running); job != NULL; job = next) {
    next = TAILQ_NEXT(job, link);
    if (job->returned)
      uvs_future_cancel(job->awaited);
    else
      uvs_cancel(&job->task);
  }
}

const uv_buf_t* uvs_redis_field(const uvs_redis_job_t* job, const char* name) {
  size_t size;

  if (job == NULL || name == NULL)
    return NULL;

  size = strlen(name);
  for (size_t i = 0; i < job->field_count; i++) {
    const uvs_redis_field_t* field = &job->fields[i];

    if (field->name.len == size && memcmp(field->name.base, name, size) == 0)
      return &field->value;
  }
  return NULL;
}

int uvs_redis_await(const uvs_redis_job_t* job, uvs_future_t* future) {
  job_t* own = job_of(job);
  int err;

  if (job == NULL || future == NULL)
    return UV_EINVAL;
  if (own->awaited != NULL)
    return UV_EALREADY;

  err = uvs_future_then(
      NULL, future, own->source->node->executor, on_settled, own);
  if (err != 0)
    return err;

  uvs_future_retain(future);
  own->awaited = future;
  return 0;
}

int uvs_redis_cancelled(const uvs_redis_job_t* job) {
  return job != NULL && uvs_cancelled(&job_of(job)->task);
}
