/* XAUTOCLAIM would save a step, but tells neither whose an entry was nor how
 * often it has been delivered. */
#include "redis/claim.h"

#include <string.h>

#include "redis/delivery.h"
#include "redis/node.h"
#include "redis/pending.h"

/* A page has this many rows beyond what the node can take, so that one with
 * little room gets past the rows that it must skip. */
enum { SPARE_ROWS = 16 };

typedef uvs__redis_stream_t stream_t;

void uvs__redis_claims_tick(uvs_redis_t* node) {
  for (size_t i = 0; i < node->config.options.stream_count; i++)
    node->streams[i].scan.done = false;
}

/* The reply is empty if another node won the entry, or if it was deleted, which
 * the server now forgets. */
static void on_claimed(uvs__redis_connection_t* connection,
                       const redisReply* reply,
                       void* arg) {
  const uvs__redis_claim_t* claim = arg;
  stream_t* stream = claim->stream;

  if (claim->orphaned && reply->elements > 0)
    uvs_meter_add(stream->node->meters.of[UVS__REDIS_CLAIMED], 1);
  if (!uvs__redis_deliver(stream, reply, claim->attempt))
    uvs__redis_reject(connection, reply, "XCLAIM", stream->name);
}

static bool is_orphaned(const uvs__redis_pending_t* row) {
  return strcmp(row->consumer, UVS__REDIS_RETRY_CONSUMER) != 0;
}

static bool is_unconfirmed(const uvs__redis_pending_t* row) {
  const char* suffix = strrchr(row->consumer, ':');

  return suffix != NULL && strcmp(suffix, UVS__REDIS_UNCONFIRMED_SUFFIX) == 0;
}

/* A suspect is a job that a dead node held, and that has one attempt left. Any
 * of that node's jobs may be what crashed it. A node takes one suspect at a
 * time, so that another crash does not use up the last attempts of the rest. */
static bool is_suspect(const uvs_redis_t* node,
                       const uvs__redis_pending_t* row) {
  return is_orphaned(row) && !is_unconfirmed(row) &&
         row->deliveries + 1 == (uint32_t) node->config.options.max_attempts;
}

static bool holds_suspect(const uvs__redis_claims_t* claims) {
  return claims->suspect_stream != NULL &&
         uvs__redis_job_find(claims->suspect_stream, claims->suspect_id) !=
             NULL;
}

/* The node's own entries, under either name, are left to its leases. */
static bool may_claim(const stream_t* stream, const uvs__redis_pending_t* row) {
  const char* own = stream->node->config.consumer;

  if (uvs__redis_job_find(stream, row->id) != NULL ||
      strncmp(row->consumer, own, strlen(own)) == 0)
    return false;
  return !is_orphaned(row) || row->idle_ms >= uvs__redis_lease_ms(stream->node);
}

/* Of the nodes that claim an entry, only the first finds it still idle. */
static void claim_entry(uvs__redis_claim_t* claim,
                        stream_t* stream,
                        const uvs__redis_pending_t* row) {
  uvs_redis_t* node = stream->node;
  bool last_was_used = !is_unconfirmed(row) || row->deliveries == 0;
  uvs__redis_command_t command = {0};

  *claim = (uvs__redis_claim_t){
      .stream = stream,
      .attempt = last_was_used ? row->deliveries + 1 : row->deliveries,
      .orphaned = is_orphaned(row)};

  UVS__REDIS_WORDS(
      &command, "XCLAIM", stream->name, node->config.options.group);
  UVS__REDIS_WORDS(&command, uvs__redis_consumer_for(node, claim->attempt));
  uvs__redis_command_number(&command,
                            (uint64_t) node->config.options.claim_idle_ms);
  UVS__REDIS_WORDS(&command, row->id, "RETRYCOUNT");
  uvs__redis_command_number(&command, claim->attempt);
  uvs__redis_send(&node->reading, &command, on_claimed, claim);
}

static size_t claim_limit(const stream_t* stream) {
  size_t limit = uvs__redis_batch_size(stream);

  return limit < UVS__REDIS_MAX_CLAIMS ? limit : UVS__REDIS_MAX_CLAIMS;
}

static void on_page(uvs__redis_connection_t* connection,
                    const redisReply* reply,
                    void* arg) {
  stream_t* stream = arg;
  uvs__redis_scan_t* scan = &stream->scan;
  uvs__redis_claims_t* claims = &stream->node->claims;
  bool has_suspect = holds_suspect(claims);
  size_t limit = claim_limit(stream);
  size_t claimed = 0;
  size_t seen = 0;

  if (!uvs__redis_expect_pending(connection, reply, stream))
    return;

  for (; seen < reply->elements && claimed < limit; seen++) {
    uvs__redis_pending_t row = uvs__redis_pending_row(reply, seen);
    bool suspect = is_suspect(stream->node, &row);

    memcpy(scan->after, row.id, strlen(row.id) + 1);
    if (!may_claim(stream, &row) || (suspect && has_suspect))
      continue;

    claim_entry(&claims->of[claimed++], stream, &row);
    if (suspect) {
      has_suspect = true;
      claims->suspect_stream = stream;
      memcpy(claims->suspect_id, row.id, strlen(row.id) + 1);
    }
  }

  /* A page with more to follow has more rows than the spare ones. */
  if (seen == reply->elements && reply->elements <= SPARE_ROWS)
    *scan = (uvs__redis_scan_t){.done = true};
}

void uvs__redis_scan(stream_t* stream) {
  uvs_redis_t* node = stream->node;
  uvs__redis_command_t command = {0};

  uvs__redis_pending_command(&command,
                             stream,
                             (uint64_t) node->config.options.claim_idle_ms,
                             stream->scan.after,
                             claim_limit(stream) + SPARE_ROWS);
  uvs__redis_send(&node->reading, &command, on_page, stream);
}
