/* When a consumer's next step is due, and bringing it forward. */
#include "flow/service.h"

bool uvs__consumer_should_end(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;

  /* The start hook is a step too, and belongs where the cycles run. */
  if (!service->prepared && cycle->index == 0)
    return false;

  if (service->phase == UVS__SERVICE_DRAINING &&
      service->stats.queue_depth == 0 && cycle->awaited == NULL)
    return true;

  return cycle->quits || service->phase == UVS__SERVICE_HALTING;
}

/* When the wait that its last cycle asked for, or the wait for items, is over.
 */
static uint64_t wait_ends(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;

  if (cycle->awaited != NULL && !uvs__future_pending(cycle->awaited))
    return 0;
  if (cycle->awaited == NULL && service->phase == UVS__SERVICE_DRAINING)
    return 0;
  if (cycle->last.sleeps)
    return cycle->woken
               ? 0
               : uvs__after_ms(cycle->last.ended, cycle->last.sleep_ms);
  if (cycle->awaited != NULL)
    return UVS__NEVER;
  if (service->options.queue_capacity > 0 && service->stats.queue_depth == 0)
    return cycle->woken ? 0 : UVS__NEVER;

  return 0;
}

uint64_t uvs__consumer_due(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;
  uint64_t due;

  if (uvs__consumer_should_end(cycle))
    return 0;
  if (!service->prepared)
    return cycle->index == 0 ? 0 : UVS__NEVER;
  if (service->paused)
    return UVS__NEVER;

  due = wait_ends(cycle);
  if (service->phase == UVS__SERVICE_DRAINING || due > cycle->rests_until)
    return due;
  return cycle->rests_until;
}

uint64_t uvs__consumer_set_due(uvs_cycle_t* cycle, uint64_t due) {
  cycle->due = due;
  if (due == 0)
    return 0;

  return due == UVS__NEVER ? UVS_FOREVER : uvs__ms_until(due, uv_hrtime());
}

/* True if this makes it step at once. A timer that can no longer be moved is
 * about to look for itself. */
static bool rouse(uvs_cycle_t* cycle) {
  uint64_t due;
  uint64_t delay;

  if (!cycle->armed)
    return false;

  due = uvs__consumer_due(cycle);
  if (due >= cycle->due)
    return false;

  delay = uvs__consumer_set_due(cycle, due);
  uvs_reschedule(&cycle->task, delay);
  return delay == 0;
}

void uvs__consumers_rouse(uvs_service_t* service) {
  for (int i = 0; i < service->options.consumers; i++)
    rouse(&service->consumers[i]);
}

void uvs__consumers_rouse_one(uvs_service_t* service) {
  for (int i = 0; i < service->options.consumers; i++)
    if (rouse(&service->consumers[i]))
      return;
}
