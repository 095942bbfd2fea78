#include "readers.h"

#include "shared/program.h"
#include "store.h"

static uvs_sched_t* sched;

static int on_thread_start(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  store_attach_reader();
  return 0;
}

static void on_thread_stop(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  store_detach_reader();
}

static void on_found(const void* value, size_t size, void* command) {
  reply_bulk(command, value, size);
}

static int look_up(uvs_task_t* task) {
  command_t* command = task->data;
  int result = store_get(command->argv[1], on_found, command);

  if (result != SQLITE_OK)
    reply_error(command, "cannot read", sqlite3_errstr(result));
  else if (command->reply == NULL)
    reply_text(command, "$-1");
  return 0;
}

static void on_looked_up(uvs_task_t* task, int status) {
  command_t* command = task->data;

  if (status != 0)
    reply_error(command, "cannot read", uv_strerror(status));
  command->on_finished(command);
}

int readers_submit(command_t* command) {
  command->task.label = "get";
  return uvs_submit(uvs_pool(sched), &command->task, look_up, on_looked_up);
}

void readers_start(void) {
  const uvs_options_t options = {
      .name = "reader",
      .on_thread_start = on_thread_start,
      .on_thread_stop = on_thread_stop,
      .on_event = uvs_log_stderr,
  };

  check(uvs_sched_create(&sched, &options), "start", "the readers");
}

void readers_close(void) {
  uvs_sched_close(sched, UVS_FOREVER, NULL, NULL);
}
