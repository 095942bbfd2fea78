#include "redis/job.h"

#include <string.h>

#include "redis/node.h"

typedef uvs__redis_job_t job_t;

static job_t* job_of(const uvs_redis_job_t* view) {
  return (job_t*) view;
}

int uvs__redis_jobs_init(uvs_redis_t* node) {
  uvs__redis_jobs_t* jobs = &node->jobs;

  for (int stage = 0; stage < UVS__REDIS_STAGES; stage++)
    uvs__redis_list_init(&jobs->in[stage]);
  jobs->stopped = node->config.options.stream_count == 0;
  jobs->bucket_count =
      jobs->stopped ? 1 : (size_t) node->config.options.max_in_flight;
  jobs->buckets = uvs_malloc(jobs->bucket_count * sizeof(job_t*));
  if (jobs->buckets == NULL)
    return UV_ENOMEM;

  for (size_t i = 0; i < jobs->bucket_count; i++)
    jobs->buckets[i] = NULL;
  return 0;
}

void uvs__redis_jobs_destroy(uvs_redis_t* node) {
  uvs_free(node->jobs.buckets);
}

void uvs__redis_jobs_tick(uvs_redis_t* node) {
  node->jobs.paused = false;
}

void uvs__redis_jobs_stop(uvs_redis_t* node) {
  node->jobs.stopped = true;
}

/* Ended jobs count against a second allowance of the same size. So a read need
 * not wait for the last acknowledgements, but stops if they are stuck. */
size_t uvs__redis_room(const uvs_redis_t* node) {
  const uvs__redis_jobs_t* jobs = &node->jobs;
  size_t most = (size_t) node->config.options.max_in_flight;
  size_t ended = jobs->held - jobs->running;
  size_t used = jobs->running + (ended > most ? ended - most : 0);

  return jobs->stopped || jobs->paused || used > most ? 0 : most - used;
}

/* Where the pointer to that job is, or would go. The hash is FNV-1a. */
static job_t** locate(const uvs__redis_stream_t* stream, const char* id) {
  const uvs__redis_jobs_t* jobs = &stream->node->jobs;
  uint32_t hash = 2166136261U;
  job_t** place;

  for (const char* c = id; *c != '\0'; c++)
    hash = (hash ^ (unsigned char) *c) * 16777619U;

  place = &jobs->buckets[hash % jobs->bucket_count];
  while (*place != NULL &&
         ((*place)->stream != stream || strcmp((*place)->view.id, id) != 0))
    place = &(*place)->next_in_bucket;
  return place;
}

job_t* uvs__redis_job_find(const uvs__redis_stream_t* stream, const char* id) {
  return *locate(stream, id);
}

static void enter(job_t* job, uvs__redis_stage_t stage) {
  job->stage = stage;
  uvs__redis_list_append(&job->stream->node->jobs.in[stage], &job->link, job);
}

static void move(job_t* job, uvs__redis_stage_t stage) {
  uvs__redis_list_remove(&job->link);
  enter(job, stage);
}

void uvs__redis_job_ended(job_t* job, uvs__redis_outcome_t outcome) {
  uvs_future_release(job->dead_letter);
  job->dead_letter = NULL;
  job->outcome = outcome;
  move(job, UVS__REDIS_ENDED);
}

void uvs__redis_job_dead_lettering(job_t* job, uvs_future_t* added) {
  job->dead_letter = added;
  move(job, UVS__REDIS_DEAD_LETTERING);
}

void uvs__redis_job_reported(job_t* job) {
  move(job, UVS__REDIS_REPORTED);
}

void uvs__redis_job_free(job_t* job) {
  *locate(job->stream, job->view.id) = job->next_in_bucket;
  uvs__redis_list_remove(&job->link);
  job->stream->node->jobs.held--;
  uvs_free(job);
}

static uvs__redis_outcome_t outcome_of(const job_t* job) {
  const uvs_redis_t* node = job->stream->node;

  if (job->status >= 0)
    return UVS__REDIS_ACKNOWLEDGE;
  if (!job->started || node->jobs.cancelled)
    return UVS__REDIS_GIVE_BACK;
  if (job->view.attempt < (uint32_t) node->config.options.max_attempts)
    return UVS__REDIS_RETRY;
  return UVS__REDIS_MAKE_DEAD_LETTER;
}

static void finish(job_t* job) {
  uvs_redis_t* node = job->stream->node;

  if (job->awaited != NULL && job->status >= 0)
    job->status = uvs_future_status(job->awaited);
  uvs_future_release(job->awaited);

  node->jobs.running--;
  node->jobs.paused = node->jobs.paused || !job->started;
  uvs__redis_job_ended(job, outcome_of(job));

  uvs_meter_add(node->meters.of[UVS__REDIS_IN_FLIGHT], -1);
  if (job->outcome == UVS__REDIS_ACKNOWLEDGE)
    uvs_meter_add(node->meters.of[UVS__REDIS_SUCCEEDED], 1);
  if (job->outcome == UVS__REDIS_RETRY)
    uvs_meter_add(node->meters.of[UVS__REDIS_RETRIED], 1);
}

static int work(uvs_task_t* task) {
  job_t* job = task->data;
  const uvs_redis_options_t* options = &job->stream->node->config.options;

  job->started = true;
  return options->handler(&job->view, options->data);
}

static void on_returned(uvs_task_t* task, int status) {
  job_t* job = task->data;

  job->returned = true;
  job->status = status;
  if (job->awaited == NULL || job->settled)
    finish(job);
  else if (job->stream->node->jobs.cancelled)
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

/* Only a shutdown is for good. An executor that could not start a thread, for
 * lack of memory or descriptors, may manage to later. */
static void note_refusal(uvs_redis_t* node, int err) {
  bool is_new = node->jobs.refusal != err;
  char name[48];

  node->jobs.refusal = err;
  node->jobs.paused = true;
  if (err == UV_ESHUTDOWN) {
    node->jobs.stopped = true;
    uvs_meter_set(node->meters.of[UVS__REDIS_CONNECTED], 0);
  }

  if (is_new)
    uvs__redis_report(node,
                      UVS_REDIS_REFUSED,
                      "the executor refused a job (%s)%s",
                      uv_err_name_r(err, name, sizeof(name)),
                      err == UV_ESHUTDOWN
                          ? ", so this node takes no more; close a node before "
                            "its scheduler"
                          : "; trying again");
}

/* The node's own bound has admitted the job. As a timer that is due, it meets
 * no full policy, which could drop it or run it on this thread. */
static void start(job_t* job) {
  uvs_redis_t* node = job->stream->node;
  int err = uvs_schedule(
      node->config.options.executor, &job->task, work, on_returned, 0);

  if (err != 0) {
    uvs__redis_job_ended(job, UVS__REDIS_GIVE_BACK);
    note_refusal(node, err);
    return;
  }

  node->jobs.refusal = 0;
  node->jobs.running++;
  uvs_meter_add(node->meters.of[UVS__REDIS_IN_FLIGHT], 1);
}

/* hiredis ends each string with a NUL. */
static uv_buf_t copy(char** cursor, const redisReply* string) {
  uv_buf_t bytes = {.base = *cursor, .len = string->len};

  memcpy(*cursor, string->str, string->len + 1);
  *cursor += string->len + 1;
  return bytes;
}

static job_t* create(uvs__redis_stream_t* stream, const redisReply* entry) {
  const redisReply* strings = entry->element[1];
  size_t count = strings->elements / 2;
  size_t size = entry->element[0]->len + 1;
  char* cursor;
  job_t* job;

  for (size_t i = 0; i < strings->elements; i++)
    size += strings->element[i]->len + 1;

  job = uvs_malloc(sizeof(*job) + count * sizeof(*job->fields) + size);
  if (job == NULL)
    return NULL;

  *job = (job_t){
      .view = {.stream = stream->name,
               .fields = job->fields,
               .field_count = count,
               .priority = stream->priority},
      .task = {.data = job, .label = "redis job", .priority = stream->priority},
      .stream = stream};

  cursor = (char*) &job->fields[count];
  job->view.id = copy(&cursor, entry->element[0]).base;
  for (size_t i = 0; i < count; i++) {
    job->fields[i].name = copy(&cursor, strings->element[2 * i]);
    job->fields[i].value = copy(&cursor, strings->element[2 * i + 1]);
  }
  return job;
}

bool uvs__redis_job_accept(uvs__redis_stream_t* stream,
                           const redisReply* entry,
                           uint32_t attempt) {
  uvs_redis_t* node = stream->node;
  job_t** place = locate(stream, entry->element[0]->str);
  bool has_room = uvs__redis_room(node) > 0;
  job_t* job;

  /* After a failover, the new primary may not know that it was delivered. */
  if (*place != NULL)
    return true;

  job = create(stream, entry);
  if (job == NULL)
    return false;

  *place = job;
  job->view.attempt = attempt;
  node->jobs.held++;
  enter(job, UVS__REDIS_RUNNING);
  if (attempt > (uint32_t) node->config.options.max_attempts)
    uvs__redis_job_ended(job, UVS__REDIS_MAKE_DEAD_LETTER);
  else if (has_room)
    start(job);
  else
    uvs__redis_job_ended(job, UVS__REDIS_GIVE_BACK);
  return true;
}

/* Newest first, or a thread whose job ends would start the next before that is
 * cancelled. A cancel never calls back from inside: this loop's queue cannot be
 * full. */
void uvs__redis_jobs_cancel(uvs_redis_t* node) {
  node->jobs.cancelled = true;
  for (job_t* job =
           uvs__redis_list_previous(&node->jobs.in[UVS__REDIS_RUNNING]);
       job != NULL;
       job = uvs__redis_list_previous(&job->link)) {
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
      NULL, future, own->stream->node->executor, on_settled, own);
  if (err != 0)
    return err;

  uvs_future_retain(future);
  own->awaited = future;
  return 0;
}

int uvs_redis_cancelled(const uvs_redis_job_t* job) {
  return job != NULL && uvs_cancelled(&job_of(job)->task);
}
