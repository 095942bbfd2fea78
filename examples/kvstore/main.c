/* A durable key-value server that speaks the Redis protocol. This file starts
 * and stops it; compaction.c chooses where the background work runs. */
#include <stdio.h>
#include <uvsched.h>

#include "compaction.h"
#include "connection.h"
#include "crowd.h"
#include "options.h"
#include "readers.h"
#include "shared/program.h"
#include "shared/server.h"
#include "store.h"
#include "writer.h"

static void after(uvs_future_t* step, uvs_then_cb next_step) {
  check(uvs_future_then(NULL, step, writer_host(), next_step, NULL),
        "finish",
        "stopping");
  uvs_future_release(step);
}

static int close_schedulers(uvs_future_t* self, uvs_future_t* step, void* arg) {
  (void) self;
  (void) step;
  (void) arg;
  compaction_close();
  writer_close();
  readers_close();
  connection_close_stragglers();
  return 0;
}

static int stop_compaction(uvs_future_t* self, uvs_future_t* step, void* arg) {
  (void) self;
  (void) step;
  (void) arg;
  after(compaction_stop(), close_schedulers);
  return 0;
}

/* Each part stops before those that it waits for: clients wait for the writer,
 * and the writer waits for compaction whenever the log is full. */
static void stop(void) {
  crowd_stop();
  connection_stop_all();
  after(writer_drain(), stop_compaction);
}

int main(int argc, char** argv) {
  options_t options = options_parse(argc, argv);
  int port = server_listen(options.port, connection_accept, stop);

  store_open(options.dir);
  readers_start();
  writer_start(compaction_on_commit);
  compaction_start(options.compaction, options.checkpoint_kb);
  crowd_start(options.pool_jobs);
  printf("listening on redis://127.0.0.1:%d/\n", port);
  fflush(stdout);

  server_run();
  store_close();
  return 0;
}
