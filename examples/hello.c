#include <stdio.h>
#include <uvsched.h>

static int work(uvs_task_t* task) { /* on a private thread */
  *(int*) task->data = 6 * 7;
  return 0;
}

static void done(uvs_task_t* task, int status) { /* back on the default loop */
  printf("answer %d, status %d\n", *(int*) task->data, status);
}

int main(void) {
  int answer = 0;
  uvs_task_t task = {.data = &answer};
  uvs_sched_t* sched;

  if (uvs_shared_acquire(&sched) != 0 ||
      uvs_submit(uvs_pool(sched), &task, work, done) != 0)
    return 1;
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
