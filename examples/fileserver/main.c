/* An HTTP/1.1 file server that compresses on demand. This file starts and
 * stops it; mode.c has the few lines that choose where the heavy work runs. */
#include <stdio.h>

#include "connection.h"
#include "file.h"
#include "mode.h"
#include "options.h"
#include "shared/program.h"
#include "shared/server.h"

static void on_private_shutdown(uv_loop_t* loop, int index, void* data) {
  (void) index;
  (void) data;
  connection_close_all(loop);
}

static void stop(void) {
  connection_close_all(uv_default_loop());
  mode_close();
}

int main(int argc, char** argv) {
  options_t options = options_parse(argc, argv);
  int port;

  check(file_set_root(options.root), "serve", options.root);
  port = server_listen(options.port, connection_accept, stop);
  check(mode_open(&options, on_private_shutdown), "start", "the scheduler");
  printf("listening on http://127.0.0.1:%d/\n", port);
  fflush(stdout);

  server_run();
  return 0;
}
