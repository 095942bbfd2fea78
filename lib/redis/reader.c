#include "redis/reader.h"

#include <string.h>

#include "redis/delivery.h"
#include "redis/node.h"

/* One round in this many begins at each stream in turn, so none starves. */
enum { FAIR_ROUND = 16 };

typedef uvs__redis_connection_t connection_t;
typedef uvs__redis_stream_t stream_t;

static size_t stream_count(const uvs_redis_t* node) {
  return node->config.options.stream_count;
}

void uvs__redis_reader_init(uvs_redis_t* node) {
  size_t placed = 0;

  for (int32_t priority = UVS_PRIORITY_CRITICAL; priority >= UVS_PRIORITY_LOW;
       priority--) {
    for (size_t i = 0; i < stream_count(node); i++) {
      if (node->streams[i].priority == priority)
        node->reader.order[placed++] = &node->streams[i];
    }
  }
}

static size_t current_place(const uvs_redis_t* node) {
  return (node->reader.first + node->reader.drained) % stream_count(node);
}

static void begin_round(uvs__redis_reader_t* reader) {
  reader->rounds++;
  reader->drained = 0;
  reader->first =
      reader->rounds % FAIR_ROUND == 0 ? reader->rounds / FAIR_ROUND : 0;
}

/* The stream that was served goes behind its equals. */
static void end_round(uvs_redis_t* node) {
  stream_t** order = node->reader.order;
  size_t place = current_place(node);
  stream_t* served = order[place];

  for (; place + 1 < stream_count(node) &&
         order[place + 1]->priority == served->priority;
       place++)
    order[place] = order[place + 1];

  order[place] = served;
  begin_round(&node->reader);
}

/* The stream that [name, entries] is from; NULL if it has another shape. */
static stream_t* stream_of(uvs_redis_t* node, const redisReply* part) {
  if (part->type != REDIS_REPLY_ARRAY || part->elements < 2 ||
      part->element[0]->type != REDIS_REPLY_STRING)
    return NULL;

  for (size_t i = 0; i < stream_count(node); i++) {
    if (strcmp(node->streams[i].name, part->element[0]->str) == 0)
      return &node->streams[i];
  }
  return NULL;
}

/* The reply is nil if there was nothing. Returns the number of entries. */
static size_t deliver_all(uvs_redis_t* node,
                          const redisReply* reply,
                          const char* key) {
  bool understood =
      reply->type == REDIS_REPLY_NIL || reply->type == REDIS_REPLY_ARRAY;
  size_t count = 0;

  for (size_t i = 0; i < reply->elements && understood; i++) {
    const redisReply* part = reply->element[i];
    stream_t* stream = stream_of(node, part);

    understood =
        stream != NULL && uvs__redis_deliver(stream, part->element[1], 1);
    if (understood)
      count += part->element[1]->elements;
  }

  if (!understood)
    uvs__redis_reject(&node->reading, reply, "XREADGROUP", key);
  return count;
}

static void begin_read(const uvs_redis_t* node, uvs__redis_command_t* command) {
  UVS__REDIS_WORDS(command, "XREADGROUP", "GROUP", node->config.options.group);
  UVS__REDIS_WORDS(command, uvs__redis_consumer_for(node, 1), "COUNT");
}

static void on_read(connection_t* connection,
                    const redisReply* reply,
                    void* arg) {
  const stream_t* stream = arg;
  uvs_redis_t* node = stream->node;

  (void) connection;
  if (deliver_all(node, reply, stream->name) < node->reader.asked)
    node->reader.drained++;
  else
    end_round(node);
}

static void read_one_stream(stream_t* stream) {
  uvs_redis_t* node = stream->node;
  uvs__redis_command_t command = {0};

  node->reader.asked = uvs__redis_batch_size(stream);
  begin_read(node, &command);
  uvs__redis_command_number(&command, node->reader.asked);
  UVS__REDIS_WORDS(&command, "STREAMS", stream->name, ">");
  uvs__redis_send(&node->reading, &command, on_read, stream);
}

static void on_waited(connection_t* connection,
                      const redisReply* reply,
                      void* arg) {
  uvs_redis_t* node = arg;

  (void) connection;
  deliver_all(node, reply, NULL);
  begin_round(&node->reader);
}

/* For one tick, after which a scan or a close gets its turn. If several streams
 * have just been added to, what exceeds the room is given back. */
static void wait_on_all(uvs_redis_t* node) {
  uvs__redis_command_t command = {0};

  begin_read(node, &command);
  UVS__REDIS_WORDS(&command, "1", "BLOCK");
  uvs__redis_command_number(&command, node->config.tick_ms);
  UVS__REDIS_WORDS(&command, "STREAMS");
  for (size_t i = 0; i < stream_count(node); i++)
    UVS__REDIS_WORDS(&command, node->reader.order[i]->name);
  for (size_t i = 0; i < stream_count(node); i++)
    UVS__REDIS_WORDS(&command, ">");
  uvs__redis_send(&node->reading, &command, on_waited, node);
}

/* A read follows a finished scan even if the next one is due already. Otherwise
 * a link whose round trip is longer than a tick would carry nothing but scans.
 */
void uvs__redis_reader_step(uvs_redis_t* node) {
  uvs__redis_reader_t* reader = &node->reader;
  bool just_scanned = reader->scanned;
  stream_t* stream;

  if (node->reading.unanswered > 0 || uvs__redis_room(node) == 0 ||
      uvs__redis_needs_audit(node))
    return;

  if (just_scanned &&
      reader->order[current_place(node)]->scan.after[0] != '\0') {
    end_round(node);
    just_scanned = false;
  }

  stream = reader->order[current_place(node)];
  reader->scanned = reader->drained < stream_count(node) && !just_scanned &&
                    !stream->scan.done;
  if (reader->drained == stream_count(node))
    wait_on_all(node);
  else if (reader->scanned)
    uvs__redis_scan(stream);
  else
    read_one_stream(stream);
}
