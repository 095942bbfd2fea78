#include "engine/self.h"

UVS__THREAD_LOCAL uvs__self_t uvs__self;

void uvs__self_begin_serving(uvs__self_t self) {
  uvs__self = self;
  uvs__self.calling = self.runner;
}

void uvs__self_stop_serving(void) {
  uvs__self = (uvs__self_t){.runner = uvs__self.runner};
}

void uvs__self_forget_runner(void) {
  uvs__self.runner = NULL;
}
