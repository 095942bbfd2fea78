#include "redis/delivery.h"

#include "redis/node.h"

enum { BATCH_BYTES = 1 << 20 };

static size_t at_most(size_t value, size_t limit) {
  return value < limit ? value : limit;
}

static bool needs_confirming(const uvs_redis_t* node, uint32_t attempt) {
  return attempt > 1 || node->config.options.max_attempts == 1;
}

const char* uvs__redis_consumer_for(const uvs_redis_t* node, uint32_t attempt) {
  return needs_confirming(node, attempt) ? node->config.unconfirmed_consumer
                                         : node->config.consumer;
}

size_t uvs__redis_batch_size(const uvs__redis_stream_t* stream) {
  return at_most(stream->batch.extra + 1, uvs__redis_room(stream->node));
}

void uvs__redis_batches_reset(uvs_redis_t* node) {
  for (size_t i = 0; i < node->config.options.stream_count; i++)
    node->streams[i].batch.extra = 0;
}

/* Redis limits a read by entries only, so their size must be guessed from those
 * before. As in TCP's slow start, a batch begins at one entry and grows by one
 * for each that arrives. A large entry cuts it at once. */
static void adapt_batch(uvs__redis_batch_t* batch, const redisReply* strings) {
  size_t size = 1;
  size_t fitting;

  for (size_t i = 0; i < strings->elements; i++)
    size += strings->element[i]->len;
  fitting = at_most(BATCH_BYTES / size, UVS__REDIS_MAX_BATCH);
  batch->extra = fitting > 0 ? at_most(batch->extra + 1, fitting - 1) : 0;
}

static bool is_entry(const redisReply* entry) {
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

static void on_confirmed(uvs__redis_connection_t* connection,
                         const redisReply* reply,
                         void* arg) {
  const uvs__redis_stream_t* stream = arg;

  uvs__redis_expect(
      connection, reply, REDIS_REPLY_ARRAY, "XCLAIM", stream->name);
}

/* It is flushed at once, since a job that crashes the process must still use an
 * attempt. The jobs do not wait for the reply: if that were lost, the attempt
 * would count for a job that had not run. */
static void confirm(uvs__redis_stream_t* stream, const redisReply* entries) {
  uvs_redis_t* node = stream->node;
  uvs__redis_command_t command = {0};

  UVS__REDIS_WORDS(&command, "XCLAIM", stream->name);
  UVS__REDIS_WORDS(
      &command, node->config.options.group, node->config.consumer, "0");
  for (size_t i = 0; i < entries->elements; i++)
    UVS__REDIS_WORDS(&command, entries->element[i]->element[0]->str);
  UVS__REDIS_WORDS(&command, "JUSTID");
  uvs__redis_send(&node->control, &command, on_confirmed, stream);
  uvs__redis_connection_flush(&node->control);
}

bool uvs__redis_deliver(uvs__redis_stream_t* stream,
                        const redisReply* entries,
                        uint32_t attempt) {
  if (entries->type != REDIS_REPLY_ARRAY)
    return false;
  for (size_t i = 0; i < entries->elements; i++) {
    if (!is_entry(entries->element[i]))
      return false;
  }

  if (entries->elements > 0 && needs_confirming(stream->node, attempt))
    confirm(stream, entries);
  for (size_t i = 0; i < entries->elements; i++) {
    adapt_batch(&stream->batch, entries->element[i]->element[1]);
    if (!uvs__redis_job_accept(stream, entries->element[i], attempt))
      uvs__redis_request_audit(stream->node); /* which gives it back */
  }
  return true;
}
