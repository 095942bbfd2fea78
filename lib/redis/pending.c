#include "redis/pending.h"

#include <stdio.h>

#include "redis/node.h"

void uvs__redis_pending_command(uvs__redis_command_t* command,
                                const uvs__redis_stream_t* stream,
                                uint64_t idle_ms,
                                const char* after,
                                size_t count) {
  const char* group = stream->node->config.options.group;
  char start[UVS__REDIS_ID_SIZE + 1] = "-";

  if (*after != '\0')
    snprintf(start, sizeof(start), "(%s", after);
  UVS__REDIS_WORDS(command, "XPENDING", stream->name, group, "IDLE");
  uvs__redis_command_number(command, idle_ms);
  UVS__REDIS_WORDS(command, start, "+");
  uvs__redis_command_number(command, count);
}

/* [id, consumer, idle time, deliveries] */
static bool is_row(const redisReply* row) {
  return row->type == REDIS_REPLY_ARRAY && row->elements >= 4 &&
         row->element[0]->type == REDIS_REPLY_STRING &&
         row->element[0]->len < UVS__REDIS_ID_SIZE &&
         row->element[1]->type == REDIS_REPLY_STRING &&
         row->element[2]->type == REDIS_REPLY_INTEGER &&
         row->element[3]->type == REDIS_REPLY_INTEGER;
}

bool uvs__redis_expect_pending(uvs__redis_connection_t* connection,
                               const redisReply* reply,
                               const uvs__redis_stream_t* stream) {
  bool understood = reply->type == REDIS_REPLY_ARRAY;

  for (size_t i = 0; understood && i < reply->elements; i++)
    understood = is_row(reply->element[i]);
  if (!understood)
    uvs__redis_reject(connection, reply, "XPENDING", stream->name);
  return understood;
}

uvs__redis_pending_t uvs__redis_pending_row(const redisReply* reply,
                                            size_t index) {
  const redisReply* row = reply->element[index];
  uint64_t deliveries = (uint64_t) row->element[3]->integer;

  return (uvs__redis_pending_t){
      .id = row->element[0]->str,
      .consumer = row->element[1]->str,
      .idle_ms = (uint64_t) row->element[2]->integer,
      .deliveries = deliveries < INT32_MAX ? (uint32_t) deliveries : INT32_MAX};
}

/* It backdates the entry, so that it turns idle when the delay is over. */
void uvs__redis_release_command(uvs__redis_command_t* command,
                                const uvs__redis_stream_t* stream,
                                const char* id,
                                uint32_t used,
                                uint64_t delay_ms) {
  const uvs_redis_options_t* options = &stream->node->config.options;
  uint64_t idle_ms = (uint64_t) options->claim_idle_ms;

  UVS__REDIS_WORDS(command, "XCLAIM", stream->name, options->group);
  UVS__REDIS_WORDS(command, UVS__REDIS_RETRY_CONSUMER, "0", id, "JUSTID");
  UVS__REDIS_WORDS(command, "IDLE");
  uvs__redis_command_number(command,
                            delay_ms < idle_ms ? idle_ms - delay_ms : 0);
  UVS__REDIS_WORDS(command, "RETRYCOUNT");
  uvs__redis_command_number(command, used);
}
