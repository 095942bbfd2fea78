/* Taking jobs, with one request out at a time.
 *
 * COUNT applies to each stream of a read, so a read of several could neither
 * respect the node's room nor prefer one of them. Instead a round asks one
 * stream after another, highest priority first, and ends at the first that
 * fills the request. If none does, the node waits on all of them at once. */
#include "redis/intake.h"

#include <string.h>

#include "redis/job.h"

/* One round in this many begins at each stream in turn, so none starves. */
enum { FAIR_ROUND = 16 };

typedef uvs__redis_source_t source_t;

static size_t at_most(size_t value, size_t limit) {
  return value < limit ? value : limit;
}

void uvs__redis_intake_init(uvs_redis_t* node) {
  size_t placed = 0;

  for (int32_t priority = UVS_PRIORITY_CRITICAL; priority >= UVS_PRIORITY_LOW;
       priority--) {
    for (size_t i = 0; i < node->options.stream_count; i++) {
      if (node->sources[i].priority == priority)
        node->intake.order[placed++] = &node->sources[i];
    }
  }
  node->intake.stopped = placed == 0;
}

void uvs__redis_intake_sweep(uvs_redis_t* node) {
  for (size_t i = 0; i < node->options.stream_count; i++)
    node->sources[i].sweep_due = true;
}

static size_t current_place(const uvs_redis_t* node) {
  return (node->intake.first + node->intake.drained) %
         node->options.stream_count;
}

static void begin_round(uvs_redis_t* node) {
  uvs__redis_intake_t* intake = &node->intake;

  intake->rounds++;
  intake->drained = 0;
  intake->first =
      intake->rounds % FAIR_ROUND == 0 ? intake->rounds / FAIR_ROUND : 0;
}

/* The stream that filled the request goes behind its equals. */
static void end_round(uvs_redis_t* node) {
  source_t** order = node->intake.order;
  size_t place = current_place(node);
  source_t* served = order[place];

  for (; place + 1 < node->options.stream_count &&
         order[place + 1]->priority == served->priority;
       place++)
    order[place] = order[place + 1];

  order[place] = served;
  begin_round(node);
}

static bool is_array(const redisReply* reply, size_t least) {
  return reply->type == REDIS_REPLY_ARRAY && reply->elements >= least;
}

static bool are_entries(const redisReply* entries) {
  for (size_t i = 0; i < entries->elements; i++) {
    if (!uvs__redis_is_entry(entries->element[i]))
      return false;
  }
  return entries->type == REDIS_REPLY_ARRAY;
}

/* The source that [name, entries] is from; NULL if it has another shape. */
static source_t* source_of(uvs_redis_t* node, const redisReply* part) {
  if (!is_array(part, 2) || part->element[0]->type != REDIS_REPLY_STRING ||
      !are_entries(part->element[1]))
    return NULL;

  for (size_t i = 0; i < node->options.stream_count; i++) {
    if (strcmp(node->sources[i].name, part->element[0]->str) == 0)
      return &node->sources[i];
  }
  return NULL;
}

/* The reply is nil if there was nothing. Returns the number of entries. */
static size_t accept_new(uvs_redis_t* node,
                         const redisReply* reply,
                         const char* key) {
  bool understood = reply->type == REDIS_REPLY_NIL || is_array(reply, 0);
  size_t count = 0;

  for (size_t i = 0; i < reply->elements && understood; i++) {
    const redisReply* part = reply->element[i];
    source_t* source = source_of(node, part);

    understood = source != NULL;
    for (size_t j = 0; understood && j < part->element[1]->elements; j++) {
      uvs__redis_job_accept(source, part->element[1]->element[j], 1);
      count++;
    }
  }

  if (!understood)
    uvs__redis_fault_reply(&node->session.fault, reply, "XREADGROUP", key);
  node->intake.busy = false;
  return count;
}

static void begin_read(const uvs_redis_t* node, uvs__redis_command_t* command) {
  UVS__REDIS_WORDS(
      command, "XREADGROUP", "GROUP", node->options.group, node->consumer);
}

static void on_read(redisAsyncContext* context, void* reply, void* arg) {
  const source_t* source = arg;
  uvs_redis_t* node = source->node;

  if (!uvs__redis_heard(context, reply))
    return;

  if (accept_new(node, reply, source->name) < node->intake.asked)
    node->intake.drained++;
  else
    end_round(node);
}

static void read_one_stream(source_t* source, size_t room) {
  uvs_redis_t* node = source->node;
  uvs__redis_command_t command = {0};
  uvs__redis_number_t count;

  node->intake.asked = at_most(room, UVS__REDIS_MAX_BATCH);
  count = uvs__redis_number(node->intake.asked);
  begin_read(node, &command);
  UVS__REDIS_WORDS(&command, "COUNT", count.text, "STREAMS", source->name, ">");
  uvs__redis_send(&node->session.main, &command, on_read, source);
}

static void on_waited(redisAsyncContext* context, void* reply, void* node) {
  if (!uvs__redis_heard(context, reply))
    return;

  accept_new(node, reply, NULL);
  begin_round(node);
}

/* For one tick, after which a sweep or a close gets its turn. If several
 * streams have just been added to, what exceeds the room is given back. */
static void wait_on_all(uvs_redis_t* node) {
  uvs__redis_number_t block = uvs__redis_number(node->tick_ms);
  uvs__redis_command_t command = {0};

  begin_read(node, &command);
  UVS__REDIS_WORDS(&command, "COUNT", "1", "BLOCK", block.text, "STREAMS");
  for (size_t i = 0; i < node->options.stream_count; i++)
    UVS__REDIS_WORDS(&command, node->intake.order[i]->name);
  for (size_t i = 0; i < node->options.stream_count; i++)
    UVS__REDIS_WORDS(&command, ">");
  uvs__redis_send(&node->session.blocking, &command, on_waited, node);
}

static void end_sweep(source_t* source) {
  uvs__redis_intake_t* intake = &source->node->intake;

  intake->busy = false;
  source->sweep_due = intake->candidate_count == intake->asked;
  if (source->sweep_due)
    end_round(source->node);
}

/* The entries come in the order asked for, less those that another node won and
 * those that were deleted, which the server now forgets. */
static void on_claimed(redisAsyncContext* context, void* answer, void* arg) {
  const redisReply* reply = answer;
  source_t* source = arg;
  uvs_redis_t* node = source->node;
  size_t taken = 0;

  if (!uvs__redis_heard(context, reply))
    return;
  if (!are_entries(reply)) {
    uvs__redis_fault_reply(&node->session.fault, reply, "XCLAIM", source->name);
    return;
  }

  for (size_t i = 0;
       i < node->intake.candidate_count && taken < reply->elements;
       i++) {
    const uvs__redis_candidate_t* candidate = &node->intake.candidates[i];
    const redisReply* entry = reply->element[taken];

    if (strcmp(candidate->id, entry->element[0]->str) != 0)
      continue;

    taken++;
    uvs_meter_add(node->meters[UVS__REDIS_CLAIMED], candidate->orphaned);
    uvs__redis_job_accept(source, entry, candidate->deliveries + 1);
  }
  end_sweep(source);
}

/* From [id, consumer, idle time, deliveries]. */
static bool read_candidate(uvs__redis_candidate_t* candidate,
                           const redisReply* row) {
  if (!is_array(row, 4) || row->element[0]->type != REDIS_REPLY_STRING ||
      row->element[0]->len >= sizeof(candidate->id) ||
      row->element[1]->type != REDIS_REPLY_STRING ||
      row->element[3]->type != REDIS_REPLY_INTEGER)
    return false;

  memcpy(candidate->id, row->element[0]->str, row->element[0]->len + 1);
  candidate->orphaned = strcmp(row->element[1]->str, UVS__REDIS_NOBODY) != 0;
  candidate->deliveries =
      (uint32_t) at_most((size_t) row->element[3]->integer, INT32_MAX);
  return true;
}

/* Of the nodes that claim an entry, only the first finds it still idle. */
static void claim(source_t* source) {
  uvs_redis_t* node = source->node;
  uvs__redis_number_t idle =
      uvs__redis_number((uint64_t) node->options.claim_idle_ms);
  uvs__redis_command_t command = {0};

  UVS__REDIS_WORDS(&command, "XCLAIM", source->name, node->options.group);
  UVS__REDIS_WORDS(&command, node->consumer, idle.text);
  for (size_t i = 0; i < node->intake.candidate_count; i++)
    UVS__REDIS_WORDS(&command, node->intake.candidates[i].id);
  uvs__redis_send(&node->session.main, &command, on_claimed, source);
}

static void on_pending(redisAsyncContext* context, void* answer, void* arg) {
  const redisReply* reply = answer;
  source_t* source = arg;
  uvs__redis_intake_t* intake = &source->node->intake;

  if (!uvs__redis_expect(
          context, reply, REDIS_REPLY_ARRAY, "XPENDING", source->name))
    return;

  intake->candidate_count = at_most(reply->elements, intake->asked);
  for (size_t i = 0; i < intake->candidate_count; i++) {
    if (!read_candidate(&intake->candidates[i], reply->element[i])) {
      uvs__redis_fault_reply(
          &source->node->session.fault, reply, "XPENDING", source->name);
      return;
    }
  }

  if (intake->candidate_count > 0)
    claim(source);
  else
    end_sweep(source);
}

/* XAUTOCLAIM would save a step, but does not tell the number of deliveries. */
static void sweep(source_t* source, size_t room) {
  uvs_redis_t* node = source->node;
  uvs__redis_number_t idle =
      uvs__redis_number((uint64_t) node->options.claim_idle_ms);
  uvs__redis_command_t command = {0};
  uvs__redis_number_t count;

  node->intake.asked = at_most(room, UVS__REDIS_MAX_CLAIMS);
  count = uvs__redis_number(node->intake.asked);
  UVS__REDIS_WORDS(&command, "XPENDING", source->name, node->options.group);
  UVS__REDIS_WORDS(&command, "IDLE", idle.text, "-", "+", count.text);
  uvs__redis_send(&node->session.main, &command, on_pending, source);
}

void uvs__redis_intake_step(uvs_redis_t* node) {
  size_t room = uvs__redis_room(node);
  source_t* source;

  if (node->intake.busy || room == 0)
    return;

  node->intake.busy = true;
  source = node->intake.order[current_place(node)];
  if (node->intake.drained == node->options.stream_count)
    wait_on_all(node);
  else if (source->sweep_due)
    sweep(source, room);
  else
    read_one_stream(source, room);
}
