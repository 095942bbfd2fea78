#include "exec/executor.h"

#include "exec/crew.h"
#include "exec/drop.h"
#include "exec/hold.h"
#include "uvsched/executor.h"

uint64_t uvs__executor_new_id(void) {
  static _Atomic(uint64_t) last_id;

  /* Relaxed: it only has to differ. */
  return atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
}

int uvs__executor_close(uvs_executor_t* executor, uvs_close_cb cb, void* arg) {
  uvs__list_t claimed = {NULL};
  uvs__refs_t* visit;
  bool first;

  /* This hold keeps it from draining before the callback is stored. */
  if (!uvs__hold_count(executor))
    return UV_EALREADY;

  visit = uvs__visit(executor);
  first = !(atomic_fetch_or(&executor->holds, UVS__CLOSED) & UVS__CLOSED);
  if (first) {
    executor->close_cb = cb;
    executor->close_arg = arg;
    uvs__timers_claim_refused(executor, &claimed);
    uvs__drop_claimed(&claimed, UV_ECANCELED);
    if (uvs__loop_is_mine(executor))
      uvs__loop_update_ref(uvs__loop_of(executor));
  }

  uvs__hold_uncount(executor);
  uvs__leave(visit);
  return first ? 0 : UV_EALREADY;
}

int uvs_executor_close(uvs_executor_t* executor, uvs_close_cb cb, void* arg) {
  if (executor == NULL ||
      (executor->kind != UVS__SERIAL && executor->crew != NULL))
    return UV_EINVAL;
  return uvs__executor_close(executor, cb, arg);
}

uv_loop_t* uvs__executor_loop(uvs_executor_t* executor) {
  if (executor->kind == UVS__LOOP)
    return uvs__loop_of(executor)->uv;
  /* What a degraded worker had accepted runs on some other thread. */
  return uvs__self.worker == uvs__worker_of(executor) ? uvs_current_loop()
                                                      : NULL;
}

bool uvs__executor_turn_over(uvs_executor_t* executor) {
  if (executor->kind == UVS__LOOP)
    return uvs__stage_turn_over(&uvs__loop_of(executor)->stage);
  return uvs__self.worker == NULL ||
         uvs__stage_turn_over(&uvs__self.worker->stage);
}

int uvs__executor_threads(const uvs_executor_t* executor) {
  return uvs__executor_private(executor) ? executor->crew->options.threads : 1;
}

void uvs__executor_warn(uvs_executor_t* executor,
                        int kind,
                        const char* format,
                        ...) {
  va_list args;

  if (executor->crew == NULL)
    return;

  va_start(args, format);
  uvs__vreport(
      &executor->crew->reporter,
      (uvs_event_t){.kind = kind, .level = UVS_LEVEL_WARN, .thread = -1},
      format,
      args);
  va_end(args);
}
