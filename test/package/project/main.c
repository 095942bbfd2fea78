/* A user's program, which is both C and C++. */
#include <stdio.h>
#include <uvsched.h>

static int work(uvs_task_t* task) {
  (void) task;
  return uvs_current_thread() >= 0 ? 42 : UV_EINVAL;
}

static void done(uvs_task_t* task, int status) {
#ifdef __cplusplus
  const char* language = "CXX";
#else
  const char* language = "C";
#endif

  printf("%s %s %d\n", language, uvs_version_string(), status);
  uvs_sched_close((uvs_sched_t*) task->data, UVS_FOREVER, NULL, NULL);
}

int main(void) {
  uvs_sched_t* sched;
  uvs_task_t task;

  if (uvs_version() != UVS_VERSION_HEX || uvs_sched_create(&sched, NULL) != 0)
    return 1;

  uvs_task_init(&task, sched);
  if (uvs_submit(uvs_pool(sched), &task, work, done) != 0)
    return 1;

  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  return uv_loop_close(uv_default_loop()) != 0;
}
