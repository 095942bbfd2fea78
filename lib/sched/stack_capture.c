#include "os/stack.h"
#include "sched/instances.h"

/* Private threads block signals, and each must unblock this one itself. It does
 * so whenever it wakes, which one that only polls its loop might never do. */
int uvs_stack_capture_enable(int signum) {
  uvs__sched_list_t list;
  int err = uvs__stack_enable(signum);

  if (err != 0)
    return err;

  uvs__stack_accept_requests();
  err = uvs__instances_list(&list, NULL);
  for (size_t i = 0; i < list.count; i++)
    uvs__engine_wake_workers(uvs__engine_of(list.scheds[i]));
  uvs__sched_list_free(&list);
  return err;
}
