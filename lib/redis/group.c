#include "redis/group.h"

#include "redis/node.h"
#include "redis/pending.h"

typedef uvs__redis_connection_t connection_t;

/* The read that waits on all the streams, in a form that delivers nothing. It
 * meets the same refusals, before the node has said that it is ready. */
static void try_reading(uvs_redis_t* node, uvs__redis_reply_cb cb) {
  const uvs__redis_config_t* config = &node->config;
  uvs__redis_command_t command = {0};

  UVS__REDIS_WORDS(&command, "XREADGROUP", "GROUP", config->options.group);
  UVS__REDIS_WORDS(&command, config->consumer, "COUNT", "1", "STREAMS");
  for (size_t i = 0; i < config->options.stream_count; i++)
    UVS__REDIS_WORDS(&command, node->streams[i].name);
  for (size_t i = 0; i < config->options.stream_count; i++)
    UVS__REDIS_WORDS(&command, "18446744073709551615-0");
  uvs__redis_send(&node->control, &command, cb, NULL);
}

static void on_slots_checked(connection_t* connection,
                             const redisReply* reply,
                             void* arg) {
  (void) arg;
  if (uvs__redis_is_error(reply, "CROSSSLOT"))
    uvs__redis_reject(connection, reply, "XREADGROUP", NULL);
}

static void on_read_checked(connection_t* connection,
                            const redisReply* reply,
                            void* arg) {
  (void) arg;
  if (reply->type == REDIS_REPLY_ERROR)
    uvs__redis_reject(connection, reply, "XREADGROUP", NULL);
}

static void on_scan_checked(connection_t* connection,
                            const redisReply* reply,
                            void* stream) {
  uvs__redis_expect_pending(connection, reply, stream);
}

/* A server that is out of memory refuses even to find that the group exists,
 * and needs its consumers more than ever. If it does not, the read will say. */
static void on_created(connection_t* connection,
                       const redisReply* reply,
                       void* arg) {
  const uvs__redis_stream_t* stream = arg;

  if (reply->type != REDIS_REPLY_STATUS &&
      !uvs__redis_is_error(reply, "BUSYGROUP") &&
      !uvs__redis_is_error(reply, "OOM"))
    uvs__redis_reject(connection, reply, "XGROUP CREATE", stream->name);
}

void uvs__redis_group_join(uvs_redis_t* node) {
  const uvs_redis_options_t* options = &node->config.options;
  uvs__redis_command_t command = {0};

  /* First, or streams on different servers would each redirect to their own. */
  if (options->stream_count > 1)
    try_reading(node, on_slots_checked);

  for (size_t i = 0; i < options->stream_count; i++) {
    UVS__REDIS_WORDS(&command, "XGROUP", "CREATE", node->streams[i].name);
    UVS__REDIS_WORDS(&command, options->group, "0", "MKSTREAM");
    uvs__redis_send(&node->control, &command, on_created, &node->streams[i]);
  }

  try_reading(node, on_read_checked);
  uvs__redis_pending_command(&command, node->streams, 0, "", 1);
  uvs__redis_send(&node->control, &command, on_scan_checked, node->streams);
}

static void on_left(connection_t* connection,
                    const redisReply* reply,
                    void* arg) {
  (void) connection;
  (void) reply;
  (void) arg;
}

/* Deleting a consumer would lose its pending entries, and a read on a
 * connection that was given up can still bring it some. Only a script can look
 * and delete in one step. If it is refused, the names stay. */
void uvs__redis_group_leave(uvs_redis_t* node) {
  static const char script[] =
      "local stream, group = KEYS[1], ARGV[1] "
      "for i = 2, #ARGV do "
      "if #redis.call('XPENDING', stream, group, '-', '+', 1, ARGV[i]) == 0 "
      "then redis.call('XGROUP', 'DELCONSUMER', stream, group, ARGV[i]) end "
      "end";
  const uvs__redis_config_t* config = &node->config;
  uvs__redis_command_t command = {0};

  for (size_t i = 0; i < config->options.stream_count; i++) {
    UVS__REDIS_WORDS(&command, "EVAL", script, "1", node->streams[i].name);
    UVS__REDIS_WORDS(&command, config->options.group, config->consumer);
    UVS__REDIS_WORDS(&command, config->unconfirmed_consumer);
    uvs__redis_send(&node->control, &command, on_left, NULL);
  }
}
