/* Futures that follow others: all, all_ok, any, timeout and shield. */
#include "future/future.h"
#include "submit/submit.h"

typedef struct group_s group_t;
typedef void (*input_cb)(group_t* group,
                         uvs_future_t* input,
                         uvs__worklist_t* worklist);

typedef struct {
  uvs__watcher_t watcher; /* has a reference to the group until notified */
  group_t* group;
  uvs_future_t* future;
} input_t;

struct group_s {
  uvs_future_t future;
  input_cb on_input;
  uvs_task_t timer; /* a timeout's; it has a reference too */
  _Atomic(size_t) undecided;
  size_t count;
  input_t inputs[];
};

static void cancel_inputs(uvs_future_t* future, uvs__worklist_t* worklist) {
  group_t* group = (group_t*) future;

  for (size_t i = 0; i < group->count; i++)
    uvs__future_cancel(group->inputs[i].future, worklist);
}

static void drop_inputs(uvs_future_t* future, uvs__list_t* unused) {
  group_t* group = (group_t*) future;

  for (size_t i = 0; i < group->count; i++)
    uvs__future_drop(group->inputs[i].future, unused);
}

static const uvs__future_kind_t group_kind = {.cancel = cancel_inputs,
                                              .drop_inputs = drop_inputs};

/* It stops watching, so that a source that takes long collects no shields. */
static void cancel_shield(uvs_future_t* future, uvs__worklist_t* worklist) {
  input_t* input = ((group_t*) future)->inputs;

  uvs__future_settle(future, UV_ECANCELED, worklist);
  if (uvs__future_unwatch(input->future, &input->watcher))
    uvs_future_release(future);
}

static const uvs__future_kind_t shield_kind = {.cancel = cancel_shield,
                                               .drop_inputs = drop_inputs};

static void notify(uvs__watcher_t* watcher, uvs__worklist_t* worklist) {
  input_t* input = UVS__CONTAINER_OF(watcher, input_t, watcher);
  group_t* group = input->group;

  group->on_input(group, input->future, worklist);
  uvs_future_release(&group->future);
}

/* The caller has the only reference. */
static int group_new(group_t** made,
                     uvs_future_t* const* inputs,
                     size_t count,
                     input_cb on_input) {
  group_t* group;

  if (count > (SIZE_MAX - sizeof(*group)) / sizeof(input_t) ||
      (count > 0 && inputs == NULL))
    return UV_EINVAL;
  for (size_t i = 0; i < count; i++)
    if (inputs[i] == NULL)
      return UV_EINVAL;

  group =
      uvs__future_new(sizeof(*group) + count * sizeof(input_t), &group_kind, 1);
  if (group == NULL)
    return UV_ENOMEM;

  group->on_input = on_input;
  group->count = count;
  atomic_init(&group->undecided, count);
  for (size_t i = 0; i < count; i++) {
    group->inputs[i] = (input_t){{.notify = notify}, group, inputs[i]};
    uvs_future_retain(inputs[i]);
    uvs__future_add_to_flow(&group->future, inputs[i]->flow);
  }

  *made = group;
  return 0;
}

static uvs_future_t* group_start(group_t* group) {
  uvs__worklist_t worklist = uvs__worklist_here();

  if (group->count == 0)
    uvs__future_settle(&group->future, 0, &worklist);

  for (size_t i = 0; i < group->count; i++) {
    input_t* input = &group->inputs[i];

    uvs_future_retain(&group->future);
    if (!uvs__future_watch(input->future, &input->watcher))
      uvs__list_append(&worklist.watchers, &input->watcher.link);
  }

  uvs__worklist_finish(&worklist);
  return &group->future;
}

static void on_all_input(group_t* group,
                         uvs_future_t* input,
                         uvs__worklist_t* worklist) {
  int status = 0;

  (void) input;
  /* Pairs with itself: the last one sees every input's status. */
  if (atomic_fetch_sub_explicit(&group->undecided, 1, memory_order_acq_rel) !=
      1)
    return;

  for (size_t i = 0; i < group->count && status >= 0; i++)
    status = uvs_future_status(group->inputs[i].future);
  uvs__future_settle(&group->future, status < 0 ? status : 0, worklist);
}

static void on_all_ok_input(group_t* group,
                            uvs_future_t* input,
                            uvs__worklist_t* worklist) {
  int status = uvs_future_status(input);

  if (status >= 0)
    on_all_input(group, input, worklist);
  else if (uvs__future_settle(&group->future, status, worklist))
    cancel_inputs(&group->future, worklist);
}

/* Counting only the failures makes it an "all" that ends if all have failed. */
static void on_any_input(group_t* group,
                         uvs_future_t* input,
                         uvs__worklist_t* worklist) {
  if (uvs_future_status(input) < 0)
    on_all_input(group, input, worklist);
  else if (uvs__future_settle_as(&group->future, input, worklist))
    cancel_inputs(&group->future, worklist);
}

static void on_shield_input(group_t* group,
                            uvs_future_t* input,
                            uvs__worklist_t* worklist) {
  uvs__future_settle_as(&group->future, input, worklist);
}

static void on_timeout_input(group_t* group,
                             uvs_future_t* input,
                             uvs__worklist_t* worklist) {
  if (uvs__future_settle_as(&group->future, input, worklist))
    uvs_cancel(&group->timer);
}

static void on_time_up(uvs_task_t* timer, int status) {
  group_t* group = UVS__CONTAINER_OF(timer, group_t, timer);
  uvs_future_t* source = group->inputs[0].future;
  uvs__worklist_t worklist = {.here = timer->reply_to};
  bool was_due = status == 0 || status == UV_ENOBUFS;

  if (!uvs__future_pending(source))
    uvs__future_settle_as(&group->future, source, &worklist);
  else if (uvs__future_settle(&group->future,
                              was_due ? UV_ETIMEDOUT : UV_ECANCELED,
                              &worklist))
    uvs__future_cancel(source, &worklist);

  uvs_future_release(&group->future);
  uvs__worklist_finish(&worklist);
}

static int combine(uvs_future_t** future,
                   uvs_future_t* const* inputs,
                   size_t count,
                   input_cb on_input) {
  group_t* group;
  int err =
      future == NULL ? UV_EINVAL : group_new(&group, inputs, count, on_input);

  if (err == 0)
    *future = group_start(group);
  return err;
}

int uvs_future_all(uvs_future_t** all,
                   uvs_future_t* const* inputs,
                   size_t count) {
  return combine(all, inputs, count, on_all_input);
}

int uvs_future_all_ok(uvs_future_t** all,
                      uvs_future_t* const* inputs,
                      size_t count) {
  return combine(all, inputs, count, on_all_ok_input);
}

int uvs_future_any(uvs_future_t** any,
                   uvs_future_t* const* inputs,
                   size_t count) {
  return count == 0 ? UV_EINVAL : combine(any, inputs, count, on_any_input);
}

int uvs_future_shield(uvs_future_t** shielded, uvs_future_t* source) {
  group_t* group;
  int err = shielded == NULL ? UV_EINVAL
                             : group_new(&group, &source, 1, on_shield_input);

  if (err != 0)
    return err;

  group->future.kind = &shield_kind;
  group->future.value_shielded = true;
  *shielded = group_start(group);
  return 0;
}

int uvs_future_timeout(uvs_future_t** limited,
                       uvs_future_t* source,
                       uvs_executor_t* executor,
                       uint64_t timeout_ms) {
  group_t* group;
  int err;

  if (executor == NULL)
    executor = uvs_current();
  if (limited == NULL || executor == NULL)
    return UV_EINVAL;

  err = group_new(&group, &source, 1, on_timeout_input);
  if (err != 0)
    return err;

  uvs__future_add_to_flow(&group->future, executor->engine);
  group->timer.label = "timeout";
  group->timer.reply_to = executor;
  /* It must not queue behind the very backlog that it guards against. */
  group->timer.priority = UVS_PRIORITY_CRITICAL;
  uvs_future_retain(&group->future);
  err = uvs__defer(executor,
                   &group->timer,
                   NULL,
                   on_time_up,
                   timeout_ms,
                   UVS__JOB_ENDS_AT_SHUTDOWN);
  if (err != 0) {
    uvs_future_release(source);
    uvs__future_discard(&group->future);
    return err;
  }

  *limited = group_start(group);
  return 0;
}

uvs_future_t* uvs_future_input(const uvs_future_t* future, size_t index) {
  const group_t* group = (const group_t*) future;

  if (future->kind->drop_inputs != drop_inputs || index >= group->count)
    return NULL;

  return group->inputs[index].future;
}
