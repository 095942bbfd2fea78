#include "exec/self.h"

#include "exec/crew.h"
#include "uvsched/executor.h"

UVS__THREAD_LOCAL uvs__self_t uvs__self;

uvs_executor_t* uvs_current(void) {
  if (uvs__self.running != NULL)
    return uvs__self.running;
  if (uvs__self.worker != NULL)
    return &uvs__self.worker->executor;
  return uvs__self.attached != NULL ? &uvs__self.attached->executor : NULL;
}

uv_loop_t* uvs_current_loop(void) {
  if (uvs__self.loop != NULL)
    return uvs__self.loop;
  return uvs__self.attached != NULL ? uvs__self.attached->uv : NULL;
}

int uvs_current_thread(void) {
  return uvs__self.worker != NULL ? uvs__self.worker->index : -1;
}

bool uvs__on_loop_thread(void) {
  return uvs__self.loop != NULL || !uvs__list_empty(&uvs__self.loops);
}
