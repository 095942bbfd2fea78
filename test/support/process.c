#include "support/process.h"

#include "support/test.h"

static int count_entries(const char* directory) {
  uv_fs_t req;
  int count = uv_fs_scandir(NULL, &req, directory, 0, NULL);

  uv_fs_req_cleanup(&req);
  REQUIRE(count > 0);
  return count;
}

int count_threads(void) {
  return count_entries("/proc/self/task");
}

int count_descriptors(void) {
  return count_entries("/proc/self/fd");
}

static void count_handle(uv_handle_t* handle, void* count) {
  (void) handle;
  ++*(int*) count;
}

int count_handles(uv_loop_t* loop) {
  int count = 0;

  uv_walk(loop, count_handle, &count);
  return count;
}
