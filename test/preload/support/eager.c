/* A plugin that makes its first calls of libuv while it is being loaded: one
 * from a thread that it starts, and one from the thread that loads it. */
#include <stdio.h>
#include <uv.h>

static uv_thread_t thread;

static void print_result(uv_fs_t* req) {
  printf("%d\n", (int) req->result);
  uv_fs_req_cleanup(req);
}

static void stat_root(void* arg) {
  uv_loop_t loop;
  uv_fs_t req;

  (void) arg;
  uv_loop_init(&loop);
  uv_fs_stat(&loop, &req, "/", print_result);
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
}

/* The pause only gives the other thread the time to come first. */
__attribute__((constructor)) static void start(void) {
  uv_thread_create(&thread, stat_root, NULL);
  uv_sleep(50);
  stat_root(NULL);
}

int main(int argc, char** argv) {
  (void) argc;
  (void) argv;
  return uv_thread_join(&thread);
}
