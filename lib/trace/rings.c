#include "trace/rings.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "engine/engine.h"
#include "os/thread_id.h"
#include "uvsched/trace.h"

enum {
  DEFAULT_EVENTS = 1 << 14,
  MOST_EVENTS = 1 << 24,
  /* What a thread did before it ended is of interest, but threads may come and
   * go for ever. Past this many, a new thread takes the oldest one's ring. */
  ENDED_RINGS_KEPT = 16,
  /* A reader holds a thread up for no longer than it takes to copy these. */
  EVENTS_PER_COPY = 256
};

typedef struct ring_s ring_t;

struct ring_s {
  /* For its thread, which needs only this lock. Others take both. */
  _Alignas(UVS__CACHE_LINE) uvs__spinlock_t lock;
  const void* owner;          /* the thread's `uvs__trace_self`, or NULL */
  uvs__trace_event_t* events; /* NULL if memory was short */
  size_t capacity;
  size_t next_index;
  uint64_t written;
  uint64_t latest; /* the time of the last event */

  /* Under the registry's lock. */
  uint64_t id; /* 0 if it is spare; new for each thread that it serves */
  uint64_t thread_id;
  uint64_t ended_at;
  char name[UVS__TRACE_TEXT_SIZE];
  ring_t* older;
};

/* Under the registry's lock. */
static struct {
  ring_t* newest;
  size_t capacity;
  uint64_t last_id;
  uint64_t started_at;
  uint64_t stopped_at;
  uint32_t generation;
  uvs__exit_watch_t exits; /* open while it records */
} recorder;

uvs__trace_switch_t uvs__trace_switch;

typedef struct {
  ring_t* ring;        /* or NULL; it may have gone to another thread since */
  uint32_t generation; /* of the process in which it got that */
} trace_self_t;

static UVS__THREAD_LOCAL trace_self_t uvs__trace_self;

static void lock_ring(ring_t* ring) {
  uvs__lock(&ring->lock, UVS__LOCK_LEAF);
}

static void empty_ring(ring_t* ring) {
  uvs__trace_event_t* events;

  lock_ring(ring);
  events = ring->events;
  ring->events = NULL;
  ring->owner = NULL;
  uvs__unlock(&ring->lock);

  uvs__free(events);
  ring->id = 0;
  ring->ended_at = 0;
}

static void lock_recorder(void) {
  uvs__registry_lock();
  if (recorder.generation == uvs__process_generation)
    return;

  /* This is a forked child, and the parent's threads may have left their rings
   * locked. */
  recorder.generation = uvs__process_generation;
  for (ring_t* ring = recorder.newest; ring != NULL; ring = ring->older) {
    atomic_store(&ring->lock.rank, 0);
    empty_ring(ring);
  }
}

/* ---- Recording ----------------------------------------------------------- */

static void on_thread_exit(void* arg) {
  ring_t* ring = arg;

  lock_recorder();
  /* Not by `owner`: macOS has freed the thread's variables by now. */
  if (ring->id != 0 && ring->thread_id == uvs__thread_id())
    ring->ended_at = uvs__now();
  uvs__trace_self.ring = NULL;
  uvs__registry_unlock();
}

static ring_t* find_spare_ring(void) {
  ring_t* ended_first = NULL;
  int ended = 0;
  ring_t* ring;

  for (ring = recorder.newest; ring != NULL; ring = ring->older) {
    if (ring->id == 0)
      return ring;
    if (ring->ended_at != 0 &&
        (ended++ == 0 || ring->ended_at < ended_first->ended_at))
      ended_first = ring;
  }

  if (ended >= ENDED_RINGS_KEPT) {
    empty_ring(ended_first);
    return ended_first;
  }

  ring = uvs__calloc_aligned(sizeof(*ring));
  if (ring != NULL) {
    ring->older = recorder.newest;
    recorder.newest = ring;
  }
  return ring;
}

/* The system's name of a private thread is cut short. */
static void name_ring(ring_t* ring) {
  char name[2 * UVS__TRACE_TEXT_SIZE];

  if (uvs__self.engine != NULL)
    snprintf(name,
             sizeof(name),
             "%s-%d",
             uvs__self.engine->config.options.name,
             uvs__self.index);
  else
    uvs__thread_get_name(name, sizeof(name));
  uvs__trace_copy_text(ring->name, name);
}

static void give_ring_to_caller(ring_t* ring) {
  uvs__trace_event_t* events = uvs__malloc(recorder.capacity * sizeof(*events));

  ring->id = ++recorder.last_id;
  ring->thread_id = uvs__thread_id();
  name_ring(ring);
  uvs__exit_watch_add(recorder.exits, ring);

  lock_ring(ring);
  ring->owner = &uvs__trace_self;
  ring->events = events;
  ring->capacity = recorder.capacity;
  ring->next_index = 0;
  ring->written = 0;
  ring->latest = recorder.started_at;
  uvs__unlock(&ring->lock);
}

static void take_a_ring(void) {
  /* The user's allocator could be a cancellation point. */
  bool cancellable = uvs__thread_allow_cancel(false);

  lock_recorder();
  uvs__trace_self.ring = uvs__trace_on() ? find_spare_ring() : NULL;
  uvs__trace_self.generation = uvs__process_generation;
  if (uvs__trace_self.ring != NULL)
    give_ring_to_caller(uvs__trace_self.ring);
  uvs__registry_unlock();
  uvs__thread_allow_cancel(cancellable);
}

/* False, with nothing locked, if it has none or has lost it. */
static inline bool lock_own_ring(void) {
  ring_t* ring = uvs__trace_self.ring;

  if (ring == NULL || uvs__trace_self.generation != uvs__process_generation)
    return false;

  lock_ring(ring);
  if (ring->owner == &uvs__trace_self)
    return true;

  uvs__unlock(&ring->lock);
  return false;
}

uvs__trace_event_t* uvs__trace_append(uvs__trace_kind_t kind, uint64_t time) {
  uvs__trace_event_t* event;
  ring_t* ring;

  assert(uvs__held_locks >> UVS__LOCK_REGISTRY == 0);
  if (!lock_own_ring()) {
    take_a_ring();
    if (!lock_own_ring())
      return NULL;
  }

  ring = uvs__trace_self.ring;
  ring->written++;
  if (ring->events == NULL) {
    uvs__trace_commit();
    return NULL;
  }

  event = &ring->events[ring->next_index];
  if (++ring->next_index == ring->capacity)
    ring->next_index = 0;
  ring->latest = time > ring->latest ? time : ring->latest + 1;
  memset(event, 0, offsetof(uvs__trace_event_t, label) + 1);
  event->time = ring->latest;
  event->kind = (uint8_t) kind;
  return event;
}

void uvs__trace_commit(void) {
  uvs__unlock(&uvs__trace_self.ring->lock);
}

/* ---- Starting and stopping ----------------------------------------------- */

static void set_switch(bool on) {
  /* Relaxed: see uvs__trace_on(). */
  atomic_store_explicit(&uvs__trace_switch.on, on, memory_order_relaxed);
}

static void empty_all_rings(void) {
  for (ring_t* ring = recorder.newest; ring != NULL; ring = ring->older)
    empty_ring(ring);
}

int uvs_trace_start(size_t events_per_thread) {
  int err;

  if (events_per_thread > MOST_EVENTS)
    return UV_EINVAL;

  lock_recorder();
  err = uvs__trace_on() ? UV_EALREADY
                        : uvs__exit_watch_open(&recorder.exits, on_thread_exit);
  if (err == 0) {
    empty_all_rings();
    recorder.capacity =
        events_per_thread != 0 ? events_per_thread : DEFAULT_EVENTS;
    recorder.started_at = uvs__now();
    recorder.stopped_at = UVS__NEVER;
    set_switch(true);
  }
  uvs__registry_unlock();
  return err;
}

static void stop_recording(void) {
  if (!uvs__trace_on())
    return;

  set_switch(false);
  recorder.stopped_at = uvs__now();
  uvs__exit_watch_close(recorder.exits);
}

void uvs_trace_stop(void) {
  lock_recorder();
  stop_recording();
  uvs__registry_unlock();
}

void uvs_trace_clear(void) {
  lock_recorder();
  stop_recording();
  empty_all_rings();
  uvs__registry_unlock();
}

/* ---- Reading ------------------------------------------------------------- */

/* Both locks are held. */
static uint64_t oldest_held(const ring_t* ring) {
  if (ring->events == NULL)
    return ring->written;
  return ring->written - uvs__earlier(ring->written, ring->capacity);
}

/* Sets `lost` to the number of the first event to copy, and `count` to how
 * many. False if the ring is spare, or belongs to a later trace. */
static bool begin_track(uvs__track_t* track,
                        ring_t* ring,
                        uint64_t started_at) {
  bool in_use;

  lock_recorder();
  in_use = ring->id != 0 && recorder.started_at == started_at;
  if (in_use) {
    track->id = ring->id;
    memcpy(track->name, ring->name, sizeof(track->name));
    lock_ring(ring);
    track->lost = oldest_held(ring);
    track->count = (size_t) (ring->written - track->lost);
    track->until = ring->ended_at != 0
                       ? ring->ended_at
                       : uvs__earlier(recorder.stopped_at, uvs__now());
    if (track->until <= ring->latest)
      track->until = ring->latest + 1;
    uvs__unlock(&ring->lock);
  }
  uvs__registry_unlock();
  return in_use;
}

/* Copies some of the events before `missing`, and returns how many. */
static size_t copy_some(uvs__track_t* track, ring_t* ring, size_t missing) {
  size_t copied = 0;

  lock_recorder();
  lock_ring(ring);
  while (ring->id == track->id && copied < EVENTS_PER_COPY &&
         copied < missing &&
         track->lost + missing - copied > oldest_held(ring)) {
    size_t index = missing - ++copied;

    track->events[index] = ring->events[(track->lost + index) % ring->capacity];
  }
  uvs__unlock(&ring->lock);
  uvs__registry_unlock();
  return copied;
}

/* The newest first, until it meets what the thread has overwritten since. */
static int copy_events(uvs__track_t* track, ring_t* ring) {
  size_t missing = track->count;
  size_t copied;

  track->events = uvs__malloc((track->count + 1) * sizeof(*track->events));
  if (track->events == NULL)
    return UV_ENOMEM;

  while ((copied = copy_some(track, ring, missing)) != 0)
    missing -= copied;

  track->lost += missing;
  track->count -= missing;
  memmove(track->events,
          track->events + missing,
          track->count * sizeof(*track->events));
  return 0;
}

int uvs__trace_copy(uvs__trace_copy_t* copy) {
  size_t rings = 0;
  ring_t* newest;
  int err = 0;

  lock_recorder();
  *copy = (uvs__trace_copy_t){.started_at = recorder.started_at};
  newest = recorder.newest;
  uvs__registry_unlock();

  /* The list only ever grows at its head. */
  for (const ring_t* ring = newest; ring != NULL; ring = ring->older)
    rings++;
  copy->tracks = uvs__calloc(rings + 1, sizeof(*copy->tracks));
  if (copy->tracks == NULL)
    return UV_ENOMEM;

  for (ring_t* ring = newest; ring != NULL && err == 0; ring = ring->older) {
    if (begin_track(&copy->tracks[copy->count], ring, copy->started_at))
      err = copy_events(&copy->tracks[copy->count++], ring);
  }
  return err;
}

void uvs__trace_copy_free(uvs__trace_copy_t* copy) {
  for (size_t i = 0; i < copy->count; i++)
    uvs__free(copy->tracks[i].events);
  uvs__free(copy->tracks);
}
