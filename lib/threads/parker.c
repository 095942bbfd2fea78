#include "threads/parker.h"

#include "loop/private_loop.h"
#include "os/thread.h"
#include "os/wait.h"

int uvs__parker_prepare(uvs__parker_t* parker) {
  int err = 0;

  if (!parker->has_monitor)
    err = uvs__monitor_init(&parker->monitor, UVS__LOCK_SLEEPER);
  parker->has_monitor = err == 0;
  return err;
}

void uvs__parker_destroy(uvs__parker_t* parker) {
  if (parker->has_monitor)
    uvs__monitor_destroy(&parker->monitor);
}

uvs__sleep_t uvs__parker_claim(uvs__parker_t* parker) {
  uvs__sleep_t sleep = uvs__parker_sleep(parker);

  if (sleep == UVS__AWAKE)
    return sleep;

  atomic_fetch_add(&parker->signallers, 1);
  sleep = atomic_exchange(&parker->sleep, UVS__AWAKE);
  if (sleep == UVS__AWAKE)
    atomic_fetch_sub(&parker->signallers, 1);
  return sleep;
}

void uvs__parker_signal(uvs__parker_t* parker, uvs__sleep_t sleep, bool own) {
  /* A thread cancelled in the send's write() would hang the receiving loop. */
  bool cancellable = uvs__thread_allow_cancel(false);

  assert(uvs__holds_no_spinlock());
  if (sleep == UVS__PARKED_WITHOUT_LOOP) {
    uvs__monitor_lock(&parker->monitor);
    parker->signalled = true;
    uvs__monitor_unlock(&parker->monitor);
    uvs__monitor_broadcast(&parker->monitor);
  } else if (own) {
    uvs__private_loop_stop(parker->async->loop);
  } else {
    uv_async_send(parker->async);
  }

  atomic_fetch_sub(&parker->signallers, 1);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__parker_set_async(uvs__parker_t* parker, uv_async_t* async) {
  assert(uvs__parker_sleep(parker) == UVS__AWAKE);
  parker->async = async;
}

void uvs__parker_wait(uvs__parker_t* parker, uint64_t deadline) {
  uvs__monitor_lock(&parker->monitor);
  if (!parker->signalled)
    uvs__monitor_wait(&parker->monitor, deadline);
  parker->signalled = false;
  uvs__monitor_unlock(&parker->monitor);
}

void uvs__parker_quiesce(uvs__parker_t* parker) {
  unsigned steps = 0;

  assert(uvs__parker_sleep(parker) == UVS__AWAKE);
  while (atomic_load(&parker->signallers) != 0)
    uvs__back_off(&steps);
}
