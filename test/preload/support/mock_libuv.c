/* A libuv of the version in MOCK_VERSION, with three of its functions. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

unsigned int uv_version(void) {
  const char* text = getenv("MOCK_VERSION");

  return text != NULL ? (unsigned int) strtoul(text, NULL, 16) : 0;
}

int uv_queue_work(uv_loop_t* loop,
                  uv_work_t* req,
                  uv_work_cb work_cb,
                  uv_after_work_cb after_work_cb) {
  (void) loop;
  (void) req;
  (void) work_cb;
  (void) after_work_cb;
  puts("queued");
  return 0;
}

int uv_cancel(uv_req_t* req) {
  (void) req;
  puts("cancelled");
  return 0;
}
