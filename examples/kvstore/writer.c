#include "writer.h"

#include "shared/program.h"
#include "store.h"

/* A group's size bounds how far the log can overshoot its limit. */
enum { QUEUE_CAPACITY = 1024, GROUP_COMMANDS = 512, GROUP_BYTES = 1024 * 1024 };

static uvs_sched_t* sched;
static uvs_service_t* service;
static void (*commit_cb)(void);

static void on_host(uvs_task_t* task) {
  command_t* command = task->data;
  command->on_finished(command);
}

static void finish(command_t* command) {
  check(uvs_post(uvs_host(sched), &command->task, on_host), "send", "a reply");
}

static int apply(command_t* command) {
  int result = SQLITE_OK;
  int deleted = 0;

  if (command->verb == VERB_SET) {
    reply_text(command, "+OK");
    return store_set(command->argv[1], command->argv[2]);
  }
  for (int i = 1; i < command->argc && result == SQLITE_OK; i++)
    result = store_delete(command->argv[i], &deleted);
  reply_integer(command, deleted);
  return result;
}

static size_t take_group(uvs_cycle_t* cycle, command_t** group) {
  size_t count = 0;
  size_t bytes = 0;
  uvs_item_t* item;

  while (count < GROUP_COMMANDS && bytes < GROUP_BYTES &&
         uvs_cycle_take(cycle, &item, 1) == 1) {
    group[count] = item->data;
    bytes += group[count++]->size;
  }
  return count;
}

/* What arrives during one commit makes up the next. A failure is the clients'
 * news and not the service's, which would back off. */
static int commit_group(uvs_cycle_t* cycle, void* data) {
  command_t* group[GROUP_COMMANDS];
  size_t count = take_group(cycle, group);
  int result;

  (void) data;
  if (count == 0)
    return 0;

  result = store_begin();
  for (size_t i = 0; i < count && result == SQLITE_OK; i++)
    result = apply(group[i]);
  result = store_end(result);

  for (size_t i = 0; i < count; i++) {
    if (result != SQLITE_OK)
      reply_error(group[i], "cannot write", sqlite3_errstr(result));
    finish(group[i]);
  }
  if (result == SQLITE_OK)
    commit_cb();
  return 0;
}

static void on_drop(uvs_item_t* item, int status, void* data) {
  (void) data;
  reply_error(item->data, "cannot write", uv_strerror(status));
  finish(item->data);
}

int writer_submit(command_t* command) {
  return uvs_service_push(service, &command->item);
}

void writer_when_room(uvs_then_cb cb, void* arg) {
  uvs_future_t* room;

  check(uvs_service_when_room(service, &room), "wait for", "the writer");
  check(uvs_future_then(NULL, room, uvs_host(sched), cb, arg),
        "wait for",
        "the writer");
  uvs_future_release(room);
}

void writer_start(void (*on_commit)(void)) {
  const uvs_options_t thread = {
      .name = "writer",
      .threads = 1,
      .flags = UVS_BLOCKING,
      .on_event = uvs_log_stderr,
  };
  uvs_service_options_t options = {
      .name = "commit",
      .queue_capacity = QUEUE_CAPACITY,
      .full_policy = UVS_FULL_REJECT,
      .cycle = commit_group,
      .on_drop = on_drop,
  };

  commit_cb = on_commit;
  check(uvs_sched_create(&sched, &thread), "start", "the writer");
  options.executor = uvs_pool(sched);
  check(uvs_service_create(&service, &options), "start", "the writer");
  check(uvs_service_start(service), "start", "the writer");
}

uvs_future_t* writer_drain(void) {
  uvs_future_t* stopped;

  uvs_service_stop(service, UVS_STOP_DRAIN);
  check(uvs_service_when_stopped(service, &stopped), "stop", "the writer");
  return stopped;
}

void writer_close(void) {
  uvs_service_destroy(service);
  uvs_sched_close(sched, UVS_FOREVER, NULL, NULL);
}

uvs_service_t* writer_service(void) {
  return service;
}

uvs_executor_t* writer_host(void) {
  return uvs_host(sched);
}
