#include "exec/bell.h"

#include "os/thread.h"
#include "os/wait.h"

bool uvs__bell_claim(uvs__bell_t* bell) {
  atomic_fetch_add(&bell->ringers, 1);
  if (uvs__bell_disarm(bell))
    return true;

  atomic_fetch_sub(&bell->ringers, 1);
  return false;
}

void uvs__bell_send(uvs__bell_t* bell) {
  /* A thread cancelled in the send's write() would hang the receiving loop. */
  bool cancellable = uvs__thread_allow_cancel(false);

  uv_async_send(bell->async);
  atomic_fetch_sub(&bell->ringers, 1);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__bell_silence(uvs__bell_t* bell) {
  unsigned steps = 0;

  uvs__bell_disarm(bell);
  while (atomic_load(&bell->ringers) != 0)
    uvs__back_off(&steps);
}
