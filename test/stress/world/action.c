#include "stress/world/action.h"

#include "stress/world/flow.h"
#include "stress/world/future.h"
#include "stress/world/oracle.h"
#include "stress/world/request.h"
#include "stress/world/service.h"
#include "stress/world/task.h"

void action_start(rng_t* rng) {
  /* Work that runs inside a submitting call starts only tasks. */
  int choice = caller.submitting ? -1 : rng_below(rng, 8);

  if (world.budget-- <= 0)
    return;

  if (choice == 0)
    request_act(rng);
  else if (choice == 1 && world.has_services)
    service_act(rng);
  else if (choice == 2 && world.has_futures && one_in(rng, 2))
    flow_act(rng);
  else if (choice >= 5 && world.has_futures)
    future_act(rng);
  else
    task_start(rng);
}

void act_in_callback(rng_t* rng) {
  if (one_in(rng, 4))
    action_start(rng);
  if (one_in(rng, 16))
    task_cancel_or_reschedule(rng);
  if (one_in(rng, 4096))
    uv_sleep(1);
}
