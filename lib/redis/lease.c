#include "redis/lease.h"

#include <string.h>

#include "redis/node.h"
#include "redis/pending.h"

typedef uvs__redis_connection_t connection_t;
typedef uvs__redis_stream_t stream_t;

static void on_due(uv_timer_t* timer) {
  uvs__redis_leases_t* leases = timer->data;

  leases->renewal_due = true;
}

void uvs__redis_leases_start(uvs_redis_t* node) {
  uint64_t period_ms = node->config.renewal_ms;

  node->leases.contact_at = uv_now(&node->loop);
  uv_timer_init(&node->loop, &node->leases.timer);
  node->leases.timer.data = &node->leases;
  uv_timer_start(&node->leases.timer, on_due, period_ms, period_ms);
}

void uvs__redis_leases_close(uvs_redis_t* node) {
  uv_close((uv_handle_t*) &node->leases.timer, NULL);
}

void uvs__redis_leases_reset(uvs_redis_t* node) {
  node->leases.unanswered = 0;
  node->leases.audit_due = true;
}

void uvs__redis_request_audit(uvs_redis_t* node) {
  node->leases.audit_due = true;
}

bool uvs__redis_needs_audit(const uvs_redis_t* node) {
  return node->leases.audit_due ||
         (node->leases.auditing && node->leases.unanswered > 0);
}

/* The server answers a pass in every period, so a longer gap is an outage. */
static uint64_t current_outage_ms(const uvs_redis_t* node) {
  uint64_t gap_ms = uv_now(&node->loop) - node->leases.contact_at;
  uint64_t period_ms = node->config.renewal_ms;

  return gap_ms > period_ms * 3 / 2 ? gap_ms - period_ms : 0;
}

static void note_contact(uvs_redis_t* node) {
  uvs__redis_leases_t* leases = &node->leases;
  uint64_t outage_ms = current_outage_ms(node);
  uint64_t now = uv_now(&node->loop);

  /* A node that was started in an outage cannot know how long that had lasted.
   */
  if (!leases->had_contact && uvs_future_status(node->ready) < 0)
    outage_ms = UINT32_MAX;
  leases->had_contact = true;

  if (outage_ms > 0)
    leases->outage_ended_at = now;
  leases->outage_ms += outage_ms;
  if (now - leases->outage_ended_at >=
      (uint64_t) node->config.options.claim_idle_ms)
    leases->outage_ms = 0;
  leases->contact_at = now;
}

uint64_t uvs__redis_lease_ms(const uvs_redis_t* node) {
  return (uint64_t) node->config.options.claim_idle_ms +
         node->leases.outage_ms + current_outage_ms(node);
}

static void send_in_pass(stream_t* stream,
                         uvs__redis_command_t* command,
                         uvs__redis_reply_cb cb) {
  stream->node->leases.unanswered++;
  uvs__redis_send(&stream->node->control, command, cb, stream);
}

static void on_claimed(connection_t* connection,
                       const redisReply* reply,
                       void* arg) {
  stream_t* stream = arg;

  stream->node->leases.unanswered--;
  uvs__redis_expect(
      connection, reply, REDIS_REPLY_ARRAY, "XCLAIM", stream->name);
}

static void add_to_renewal(uvs__redis_command_t* command,
                           const stream_t* stream,
                           const char* consumer,
                           const char* id) {
  const char* group = stream->node->config.options.group;

  if (command->count == 0)
    UVS__REDIS_WORDS(command, "XCLAIM", stream->name, group, consumer, "0");
  UVS__REDIS_WORDS(command, id);
}

/* With JUSTID, a claim does not count as a delivery. */
static void send_renewal(stream_t* stream, uvs__redis_command_t* command) {
  if (command->count == 0)
    return;

  UVS__REDIS_WORDS(command, "JUSTID");
  send_in_pass(stream, command, on_claimed);
}

static void give_back(stream_t* stream, const uvs__redis_pending_t* row) {
  uint32_t used = row->deliveries > 0 ? row->deliveries - 1 : 0;
  uvs__redis_command_t command = {0};

  uvs__redis_release_command(&command, stream, row->id, used, 0);
  send_in_pass(stream, &command, on_claimed);
}

/* The list and the outcomes share a connection. So a job whose outcome reached
 * the server after the list was made is still held, as REPORTED, and renewing
 * it would undo that outcome. */
static void renew_listed(stream_t* stream, const redisReply* reply) {
  uvs_redis_t* node = stream->node;
  uvs__redis_command_t held = {0};
  uvs__redis_command_t unseen = {0};

  for (size_t i = 0; i < reply->elements; i++) {
    uvs__redis_pending_t row = uvs__redis_pending_row(reply, i);
    const uvs__redis_job_t* job = uvs__redis_job_find(stream, row.id);

    if (job == NULL && node->leases.auditing) {
      give_back(stream, &row);
    } else if (job == NULL) {
      add_to_renewal(&unseen, stream, row.consumer, row.id);
      node->leases.audit_due = true;
    } else if (job->stage != UVS__REDIS_REPORTED) {
      add_to_renewal(&held, stream, node->config.consumer, row.id);
    }
  }
  send_renewal(stream, &held);
  send_renewal(stream, &unseen);
}

static void list(stream_t* stream, const char* consumer, const char* after);

static void on_listed(connection_t* connection,
                      const redisReply* reply,
                      void* arg) {
  stream_t* stream = arg;

  stream->node->leases.unanswered--;
  if (!uvs__redis_expect_pending(connection, reply, stream))
    return;

  note_contact(stream->node);
  renew_listed(stream, reply);
  if (reply->elements == UVS__REDIS_MAX_BATCH) {
    uvs__redis_pending_t last =
        uvs__redis_pending_row(reply, reply->elements - 1);

    list(stream, last.consumer, last.id);
  }
}

/* A renewal skips the newest entries: on a busy node some of those are always
 * on their way here, and each would cause an audit. */
static void list(stream_t* stream, const char* consumer, const char* after) {
  const uvs_redis_t* node = stream->node;
  uint64_t idle_ms = node->leases.auditing ? 0 : node->config.renewal_ms / 2;
  uvs__redis_command_t command = {0};

  uvs__redis_pending_command(
      &command, stream, idle_ms, after, UVS__REDIS_MAX_BATCH);
  UVS__REDIS_WORDS(&command, consumer);
  send_in_pass(stream, &command, on_listed);
}

void uvs__redis_leases_step(uvs_redis_t* node) {
  uvs__redis_leases_t* leases = &node->leases;
  bool can_audit = leases->audit_due && node->reading.unanswered == 0;

  if (leases->unanswered > 0 || !(can_audit || leases->renewal_due))
    return;

  leases->auditing = can_audit;
  leases->audit_due = leases->audit_due && !can_audit;
  leases->renewal_due = false;
  for (size_t i = 0; i < node->config.options.stream_count; i++) {
    list(&node->streams[i], node->config.consumer, "");
    list(&node->streams[i], node->config.unconfirmed_consumer, "");
  }
}
