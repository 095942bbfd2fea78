#include "engine/executor.h"

void uvs__executor_init(uvs_executor_t* executor,
                        const uvs__executor_ops_t* ops,
                        uvs__engine_t* engine,
                        unsigned traits) {
  static _Atomic(uint64_t) last_id;

  executor->ops = ops;
  executor->engine = engine;
  executor->traits = (uint8_t) traits;
  /* Relaxed: it only has to differ. */
  executor->id =
      atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
}

bool uvs__executor_try_ref(uvs_executor_t* executor, uint64_t ref) {
  uint64_t refs = uvs__executor_refs(executor);

  do {
    if (refs & UVS__EXECUTOR_CLOSED)
      return false;
  } while (!atomic_compare_exchange_weak(&executor->refs, &refs, refs + ref));
  return true;
}

void uvs__executor_force_ref(uvs_executor_t* executor, uint64_t ref) {
  assert(ref == UVS__STRONG_REF || !uvs__executor_closed(executor) ||
         uvs__executor_refs(executor) % UVS__EXECUTOR_CLOSED != 0);
  atomic_fetch_add(&executor->refs, ref);
}

void uvs__executor_unref(uvs_executor_t* executor, uint64_t ref) {
  uint64_t before = atomic_fetch_sub(&executor->refs, ref);

  assert(ref == UVS__STRONG_REF || before % UVS__EXECUTOR_CLOSED != 0);
  if (ref == UVS__WEAK_REF &&
      before % UVS__STRONG_REF == UVS__EXECUTOR_CLOSED + UVS__WEAK_REF)
    executor->ops->drained(executor);
}

bool uvs__executor_mark_closed(uvs_executor_t* executor,
                               uvs_close_cb cb,
                               void* arg) {
  if (atomic_fetch_or(&executor->refs, UVS__EXECUTOR_CLOSED) &
      UVS__EXECUTOR_CLOSED)
    return false;

  /* The caller's reference keeps it from draining before these are stored. */
  executor->close_cb = cb;
  executor->close_arg = arg;
  return true;
}

void uvs__executor_list_add(uvs__executor_list_t* list,
                            uvs_executor_t* executor) {
  uvs__lock(&list->lock, UVS__LOCK_EXECUTOR_LIST);
  uvs__list_append(&list->executors, &executor->link);
  uvs__unlock(&list->lock);
}

void uvs__executor_list_remove(uvs__executor_list_t* list,
                               uvs_executor_t* executor) {
  uvs__lock(&list->lock, UVS__LOCK_EXECUTOR_LIST);
  uvs__list_remove(&list->executors, &executor->link);
  uvs__unlock(&list->lock);
}

void uvs__executor_list_collect(uvs__executor_list_t* list,
                                uvs__collect_cb collect,
                                uvs__list_t* jobs) {
  uvs__lock(&list->lock, UVS__LOCK_EXECUTOR_LIST);
  UVS__LIST_FOREACH (link, &list->executors)
    collect(UVS__CONTAINER_OF(link, uvs_executor_t, link), jobs);
  uvs__unlock(&list->lock);
}
