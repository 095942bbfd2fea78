#include "loop/binding.h"

#include "base/alloc.h"
#include "base/monitor.h"
#include "base/time.h"
#include "os/process.h"
#include "os/thread_id.h"
#include "os/uv_private.h"

/* Unlike 0, it is the id of no thread, not even of one that has none yet. */
#define NO_THREAD UINT64_MAX

UVS__THREAD_LOCAL uvs__loop_thread_t uvs__loop_thread;

/* Under the registry's lock. */
static uvs__hash_t bindings_by_address;
static uvs__list_t all_bindings;
static uint64_t last_thread_id;

/* Raised under that lock. Relaxed: a thread that uses a loop has synchronised
 * with whichever had it before. */
static _Atomic(uint64_t) unbindings;
static _Atomic(uint64_t) takeovers;

static uint64_t load_relaxed(const _Atomic(uint64_t)* value) {
  return atomic_load_explicit(value, memory_order_relaxed);
}

static void store_relaxed(_Atomic(uint64_t)* value, uint64_t to) {
  atomic_store_explicit(value, to, memory_order_relaxed);
}

static void set_owner(uvs__binding_t* binding) {
  if (uvs__loop_thread.id == 0)
    uvs__loop_thread.id = ++last_thread_id;
  binding->thread_id = uvs__thread_id();
  if (uvs__binding_owned_here(binding))
    return;

  if (load_relaxed(&binding->owner) != NO_THREAD) {
    binding->has_moved = true;
    store_relaxed(&takeovers, load_relaxed(&takeovers) + 1);
  }
  store_relaxed(&binding->owner, uvs__loop_thread.id);
  store_relaxed(&binding->poller, NO_THREAD);
  binding->generation = uvs__process_generation;
  if (binding->attached != NULL)
    uvs__loop_thread.attached = binding;
}

static void note_running(uvs__binding_t* binding) {
  if (uvs__binding_owned_here(binding))
    return;

  uvs__registry_lock();
  set_owner(binding);
  uvs__registry_unlock();
}

/* Turns the flag that other threads set into a count that nobody can lose. The
 * flag goes first: a thread that sets it has raised `holds` before. */
static void count_holds(uvs__binding_t* binding) {
  uvs__uv_unflag_alive(binding->uv);
  if ((atomic_load(&binding->holds) != 0) != binding->counted) {
    binding->counted = !binding->counted;
    uvs__uv_count_request(binding->uv, binding->counted);
  }
}

/* Not just for the first hold, whose thread may not have set the flag yet. */
void uvs__binding_hold(uvs__binding_t* binding) {
  atomic_fetch_add(&binding->holds, 1);
  if (uvs__binding_polling_here(binding))
    count_holds(binding);
  else
    uvs__uv_flag_alive(binding->uv);
}

void uvs__binding_release(uvs__binding_t* binding) {
  assert(uvs__binding_owned_here(binding));
  atomic_fetch_sub(&binding->holds, 1);
  count_holds(binding);
}

void uvs__binding_release_spare(uvs__binding_t* binding) {
  assert(atomic_load(&binding->holds) > 1);
  atomic_fetch_sub(&binding->holds, 1);
}

bool uvs__binding_can_run(const uvs__binding_t* binding) {
  return !uvs__binding_lost(binding) && !uvs__uv_loop_closed(binding->uv);
}

void uvs__binding_mark_lost(uvs__binding_t* binding) {
  atomic_store(&binding->lost, true);
}

static void on_before_poll(uv_prepare_t* handle) {
  uvs__binding_t* binding =
      UVS__CONTAINER_OF(handle, uvs__binding_t, before_poll);

  uvs__binding_note_polling(binding);
  count_holds(binding);
  /* Left running, it would keep a UV_RUN_ONCE from blocking. */
  uvs__loop_timer_set(&binding->first_run, UVS__NEVER);
}

static void on_after_poll(uv_check_t* handle) {
  uvs__binding_t* binding =
      UVS__CONTAINER_OF(handle, uvs__binding_t, after_poll);

  count_holds(binding);
  if (!binding->is_private)
    uvs__binding_end_polling(binding);
}

/* The user's timers come before the first poll, and may call the library. */
static void on_first_run(uvs__loop_timer_t* timer) {
  note_running(UVS__CONTAINER_OF(timer, uvs__binding_t, first_run));
}

/* The user may have closed the loop under an idle executor, and made a new one
 * in its place. */
static bool has_hooks(const uvs__binding_t* binding) {
  return binding->loop_id == uvs__uv_loop_id(binding->uv);
}

static void renew_hooks(uvs__binding_t* binding) {
  if (has_hooks(binding))
    return;

  binding->loop_id = uvs__uv_loop_id(binding->uv);
  binding->counted = false;
  uvs__uv_reserve_flag(binding->uv);
  uv_prepare_init(binding->uv, &binding->before_poll);
  uv_check_init(binding->uv, &binding->after_poll);
  uvs__uv_hide((uv_handle_t*) &binding->before_poll);
  uvs__uv_hide((uv_handle_t*) &binding->after_poll);
  uv_prepare_start(&binding->before_poll, on_before_poll);
  uv_check_start(&binding->after_poll, on_after_poll);
  uvs__loop_timer_init(&binding->first_run, binding->uv, on_first_run);
}

void uvs__binding_note_polling(uvs__binding_t* binding) {
  note_running(binding);
  renew_hooks(binding);
  store_relaxed(&binding->poller, uvs__loop_thread.id);
}

static void free_binding(uvs__refs_t* refs) {
  uvs__free(UVS__CONTAINER_OF(refs, uvs__binding_t, refs));
}

static uint64_t hash_of_loop(const uv_loop_t* uv) {
  return uvs__hash_number(0, (uintptr_t) uv);
}

/* These six need the registry's lock. */

/* For a binding whose loop has given way to another at the same address. */
static void displace(uvs__binding_t* binding) {
  uvs__binding_mark_lost(binding);
  uvs__hash_remove(&bindings_by_address, &binding->by_address);
  store_relaxed(&binding->owner, NO_THREAD);
  store_relaxed(&binding->poller, NO_THREAD);
  store_relaxed(&unbindings, load_relaxed(&unbindings) + 1);
  store_relaxed(&takeovers, load_relaxed(&takeovers) + 1);
}

static uvs__binding_t* find_binding(const uv_loop_t* uv) {
  uvs__hash_entry_t* entry = NULL;

  while ((entry = uvs__hash_find(
              &bindings_by_address, hash_of_loop(uv), entry)) != NULL) {
    uvs__binding_t* binding =
        UVS__CONTAINER_OF(entry, uvs__binding_t, by_address);

    if (binding->uv == uv)
      return binding;
  }
  return NULL;
}

/* A forked child cannot close a loop that is owed something, but may make a new
 * one in its place. What the parent was owed must not keep that one alive. */
static uvs__binding_t* find_usable_binding(const uv_loop_t* uv) {
  uvs__binding_t* binding = find_binding(uv);

  if (binding == NULL || binding->generation == uvs__process_generation ||
      has_hooks(binding) || atomic_load(&binding->holds) == 0)
    return binding;

  displace(binding);
  return NULL;
}

static uvs__binding_t* create_binding(uv_loop_t* uv) {
  uvs__binding_t* binding = uvs__calloc(1, sizeof(*binding));

  if (binding == NULL)
    return NULL;

  atomic_init(&binding->owner, NO_THREAD);
  atomic_init(&binding->poller, NO_THREAD);
  binding->uv = uv;
  binding->generation = uvs__process_generation;
  uvs__refs_init(&binding->refs, free_binding);
  renew_hooks(binding);
  uvs__hash_add(&bindings_by_address, &binding->by_address, hash_of_loop(uv));
  uvs__list_append(&all_bindings, &binding->in_process);
  return binding;
}

static void destroy_binding(uvs__binding_t* binding) {
  uv_prepare_stop(&binding->before_poll);
  uv_check_stop(&binding->after_poll);
  uvs__loop_timer_set(&binding->first_run, UVS__NEVER);
  store_relaxed(&binding->poller, NO_THREAD);
  store_relaxed(&unbindings, load_relaxed(&unbindings) + 1);
  uvs__hash_remove(&bindings_by_address, &binding->by_address);
  uvs__list_remove(&all_bindings, &binding->in_process);
  uvs__release(&binding->refs);
}

static int take_over(uvs__binding_t* binding, bool trusted) {
  /* The owner may be that of an earlier loop, or a thread of the parent. */
  bool unowned =
      !has_hooks(binding) || binding->generation != uvs__process_generation;

  if (!uvs__binding_owned_here(binding) && !unowned &&
      (binding->is_private || load_relaxed(&binding->poller) != NO_THREAD ||
       !(trusted || binding->has_moved)))
    return UV_EINVAL;

  renew_hooks(binding);
  binding->generation = uvs__process_generation;
  set_owner(binding);
  return 0;
}

int uvs__binding_take_over(uvs__binding_t* binding) {
  int err = UV_EINVAL;

  uvs__registry_lock();
  /* Once it is destroyed, the loop's memory may be gone. */
  if (!uvs__linked(&binding->in_process))
    err = uvs__binding_owned_here(binding) ? 0 : UV_EINVAL;
  else if (uvs__binding_can_run(binding))
    err = take_over(binding, false);
  uvs__registry_unlock();
  return err;
}

bool uvs__binding_assume_polling(uvs__binding_t* binding) {
  if (uvs__binding_polling_here(binding) ||
      uvs__binding_take_over(binding) != 0)
    return false;

  store_relaxed(&binding->poller, uvs__loop_thread.id);
  return true;
}

void uvs__binding_end_polling(uvs__binding_t* binding) {
  store_relaxed(&binding->poller, NO_THREAD);
}

static int find_or_create(uvs__binding_t** binding,
                          uv_loop_t* uv,
                          bool trusted) {
  *binding = find_usable_binding(uv);
  if (*binding != NULL)
    return take_over(*binding, trusted);

  *binding = create_binding(uv);
  if (*binding == NULL)
    return UV_ENOMEM;
  set_owner(*binding);
  return 0;
}

int uvs__binding_add(uvs__binding_t** result,
                     uv_loop_t* uv,
                     uvs__binding_entry_t* entry,
                     uvs__loop_role_t role,
                     bool trusted) {
  uvs__binding_t* binding;
  int err;

  uvs__registry_lock();
  err = find_or_create(&binding, uv, trusted);
  if (err == 0) {
    uvs__list_append(&binding->entries, &entry->link);
    uvs__retain(&binding->refs);
    *result = binding;

    if (role == UVS__REPLY_LOOP)
      binding->reply = entry->executor;
    else
      uvs__loop_timer_set(&binding->first_run, 0);
    if (role == UVS__ATTACHED_LOOP) {
      binding->attached = entry->executor;
      uvs__loop_thread.attached = binding;
    }
  }
  uvs__registry_unlock();
  return err;
}

void uvs__binding_remove(uvs__binding_t* binding, uvs__binding_entry_t* entry) {
  assert(uvs__binding_owned_here(binding));
  uvs__registry_lock();
  uvs__list_remove(&binding->entries, &entry->link);
  if (binding->reply == entry->executor)
    binding->reply = NULL;
  if (binding->attached == entry->executor) {
    binding->attached = NULL;
    if (uvs__loop_thread.attached == binding)
      uvs__loop_thread.attached = NULL;
  }
  if (uvs__list_empty(&binding->entries) && !binding->is_private)
    destroy_binding(binding);
  uvs__registry_unlock();
}

uvs_executor_t* uvs__binding_find_reply(uv_loop_t* uv, bool trusted) {
  uvs__binding_t* binding = uvs__loop_thread.last_used;

  if (binding != NULL &&
      uvs__loop_thread.unbindings == load_relaxed(&unbindings) &&
      binding->uv == uv && uvs__binding_owned_here(binding) &&
      binding->generation == uvs__process_generation)
    return binding->reply;

  uvs__registry_lock();
  binding = find_usable_binding(uv);
  if (binding != NULL && take_over(binding, trusted) != 0)
    binding = NULL;
  uvs__loop_thread.last_used = binding;
  uvs__loop_thread.unbindings = load_relaxed(&unbindings);
  uvs__registry_unlock();
  return binding != NULL ? binding->reply : NULL;
}

int uvs__binding_create_private(uvs__binding_t** binding, uv_loop_t* uv) {
  uvs__binding_t* stale;

  uvs__registry_lock();
  /* A loop of the user's was here, and was freed under an idle executor. */
  stale = find_binding(uv);
  if (stale != NULL)
    displace(stale);

  *binding = create_binding(uv);
  if (*binding != NULL)
    (*binding)->is_private = true;
  uvs__registry_unlock();
  return *binding != NULL ? 0 : UV_ENOMEM;
}

void uvs__binding_destroy_private(uvs__binding_t* binding) {
  assert(uvs__list_empty(&binding->entries));
  uvs__registry_lock();
  destroy_binding(binding);
  uvs__registry_unlock();
}

/* The next after `binding`, or the first. It needs the registry's lock. */
static uvs__binding_t* next_owned_here(const uvs__binding_t* binding) {
  uvs__link_t* link = binding != NULL
                          ? uvs__list_next(&all_bindings, &binding->in_process)
                          : all_bindings.head;

  for (; link != NULL; link = uvs__list_next(&all_bindings, link)) {
    if (uvs__binding_owned_here(
            UVS__CONTAINER_OF(link, uvs__binding_t, in_process)))
      return UVS__CONTAINER_OF(link, uvs__binding_t, in_process);
  }
  return NULL;
}

uvs__binding_t* uvs__binding_attached_slowly(void) {
  uvs__binding_t* binding = NULL;

  if (uvs__loop_thread.takeovers == load_relaxed(&takeovers))
    return uvs__loop_thread.attached;

  uvs__registry_lock();
  do
    binding = next_owned_here(binding);
  while (binding != NULL && binding->attached == NULL);
  uvs__loop_thread.attached = binding;
  uvs__loop_thread.takeovers = load_relaxed(&takeovers);
  uvs__registry_unlock();
  return binding;
}

bool uvs__bindings_any_here(bool (*test)(uvs_executor_t* executor, void* arg),
                            void* arg) {
  uvs__binding_t* binding = NULL;
  bool found = false;

  if (uvs__loop_thread.id == 0)
    return false;

  uvs__registry_lock();
  while (!found && (binding = next_owned_here(binding)) != NULL) {
    UVS__LIST_FOREACH (link, &binding->entries) {
      found =
          test == NULL ||
          test(UVS__CONTAINER_OF(link, uvs__binding_entry_t, link)->executor,
               arg);
      if (found)
        break;
    }
  }
  uvs__registry_unlock();
  return found;
}
