/* A plugin that queues work and cancels it. It initialises nothing, since
 * mock_libuv.c reads nothing. */
#include <uv.h>

static void do_nothing(uv_work_t* req) {
  (void) req;
}

int main(int argc, char** argv) {
  static uv_loop_t loop;
  static uv_work_t req;

  (void) argc;
  (void) argv;
  return uv_queue_work(&loop, &req, do_nothing, NULL) != 0 ||
         uv_cancel((uv_req_t*) &req) != 0;
}
