#include "pipeline.h"

#include "info.h"
#include "readers.h"
#include "writer.h"

/* What one client can hold: its commands, and the values that it has asked
 * for. A single command may be larger. */
enum { MAX_SIZE = 4 * 1024 * 1024, MAX_READS = 16 };

static void start_last(pipeline_t* pipeline);

static int* running_like(pipeline_t* pipeline, const command_t* command) {
  return command->verb == VERB_GET ? &pipeline->reads : &pipeline->writes;
}

static void on_finished(command_t* command) {
  pipeline_t* pipeline = command->owner;

  command->finished = true;
  --*running_like(pipeline, command);
  if (pipeline->last_waits && !pipeline->awaits_room)
    start_last(pipeline);
  pipeline->on_progress(pipeline);
}

static int on_room(uvs_future_t* self, uvs_future_t* room, void* arg) {
  pipeline_t* pipeline = arg;

  (void) self;
  (void) room; /* If the writer has stopped, the next push will say so. */
  pipeline->awaits_room = false;
  start_last(pipeline);
  pipeline->on_progress(pipeline);
  return 0;
}

static void start_last(pipeline_t* pipeline) {
  command_t* command = pipeline->last;
  bool is_read = command->verb == VERB_GET;
  int err;

  pipeline->last_waits = (is_read ? pipeline->writes : pipeline->reads) > 0;
  if (pipeline->last_waits)
    return;

  err = is_read ? readers_submit(command) : writer_submit(command);
  if (err == 0) {
    ++*running_like(pipeline, command);
  } else if (err == UV_EAGAIN && !is_read) {
    pipeline->last_waits = pipeline->awaits_room = true;
    writer_when_room(on_room, pipeline);
  } else {
    reply_error(command, "not accepted", uv_strerror(err));
    command->finished = true;
  }
}

/* A read counts as its reply would if that were large, until it is taken. */
static size_t weigh(const command_t* command) {
  return command->size + (command->verb == VERB_GET ? MAX_SIZE / MAX_READS : 0);
}

bool pipeline_has_room(const pipeline_t* pipeline) {
  return !pipeline->last_waits && pipeline->size < MAX_SIZE;
}

void pipeline_add(pipeline_t* pipeline, command_t* command) {
  *(pipeline->first ? &pipeline->last->next : &pipeline->first) = command;
  pipeline->last = command;
  pipeline->size += weigh(command);
  command->owner = pipeline;
  command->on_finished = on_finished;

  if (command->verb == VERB_REPLY || command->verb == VERB_INFO)
    command->finished = true;
  else
    start_last(pipeline);
}

command_t* pipeline_take(pipeline_t* pipeline) {
  command_t* command = pipeline->first;

  if (command == NULL || !command->finished)
    return NULL;
  if (command->verb == VERB_INFO) /* now, to count the commands before it */
    info_reply(command);
  pipeline->first = command->next;
  pipeline->size -= weigh(command);
  return command;
}

bool pipeline_is_empty(const pipeline_t* pipeline) {
  return pipeline->first == NULL;
}
