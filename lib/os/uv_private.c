#include "os/uv_private.h"

#include <stdatomic.h>
#include <stddef.h>

#if UV_VERSION_MAJOR != 1
#error "uvsched relies on the layout of the structs of libuv 1.x"
#endif

/* libuv's lists are rings of two pointers, under one name or another. */
enum { NEXT, PREV };

#define HAS_TWO_POINTERS(type, field) \
  (sizeof(((type*) NULL)->field) == 2 * sizeof(void*))

_Static_assert(HAS_TWO_POINTERS(uv_loop_t, wq) &&
                   HAS_TWO_POINTERS(uv_loop_t, handle_queue) &&
                   HAS_TWO_POINTERS(uv_handle_t, handle_queue) &&
                   HAS_TWO_POINTERS(uvs__uv_message_t, wq),
               "libuv's lists are rings of two pointers");
_Static_assert(sizeof(((uv_loop_t*) NULL)->active_reqs.count) ==
                   sizeof(_Atomic(unsigned)),
               "the count of requests can be changed atomically");

/* The flags that keep a loop alive, far above any count of requests. A process
 * can hold several copies of this library, and none may clear another's flag.
 * So each registers itself on the loop, and the index of its entry picks its
 * flag. Those that find every entry taken share one. */
enum { MOST_COPIES = 4 };
#define SHARED_FLAG (1U << 27)
#define FLAG_OF_COPY(index) (SHARED_FLAG << 1 << (index))

/* Room that libuv never uses. On Unix, uv_loop_init() zeroes it. */
#ifdef _WIN32
#define COPIES_OF(loop) (loop)->wq_async.u.reserved
#else
#define COPIES_OF(loop) (loop)->child_watcher.u.reserved
#endif

_Static_assert(sizeof(COPIES_OF((uv_loop_t*) NULL)) >=
                   MOST_COPIES * sizeof(_Atomic(const void*)),
               "a loop has room for the copies");

/* Only its address matters. */
static char this_copy;

/* From libuv's uv-common.h, where they have not changed since 1.22. */
enum {
  HANDLE_REF = 0x00000008,
  STREAM_SHUT = 0x00000200,
  STREAM_READ_EOF = 0x00000800,
  STREAM_BOUND = 0x00002000,
  STREAM_READABLE = 0x00004000,
  STREAM_WRITABLE = 0x00008000,
  STREAM_IPV6 = 0x00400000,
  STREAM_TCP_NODELAY = 0x01000000,
  STREAM_TCP_KEEPALIVE = 0x02000000,
  STREAM_STATE = HANDLE_REF | STREAM_SHUT | STREAM_READ_EOF | STREAM_BOUND |
                 STREAM_READABLE | STREAM_WRITABLE | STREAM_IPV6 |
                 STREAM_TCP_NODELAY | STREAM_TCP_KEEPALIVE
};

static void ring_init(void* ring) {
  void** links = ring;

  links[NEXT] = links[PREV] = links;
}

static void ring_append(void* ring, void* entry) {
  void** head = ring;
  void** links = entry;

  links[NEXT] = head;
  links[PREV] = head[PREV];
  ((void**) head[PREV])[NEXT] = links;
  head[PREV] = links;
}

static void ring_remove(void* entry) {
  void** links = entry;

  ((void**) links[PREV])[NEXT] = links[NEXT];
  ((void**) links[NEXT])[PREV] = links[PREV];
  ring_init(links);
}

/* The loop takes the mutex before it runs the message, so it cannot close while
 * we are still sending. The mutex is also the fence that uv_async_send() lacks:
 * its first read could otherwise see a stale flag, and lose the wake-up. */
void uvs__uv_send(uv_loop_t* loop,
                  uvs__uv_message_t* message,
                  uvs__uv_message_cb cb) {
  uv_mutex_lock(&loop->wq_mutex);
  message->work = NULL;
  message->done = cb;
  message->loop = loop;
  ring_append(&loop->wq, &message->wq);
  uv_async_send(&loop->wq_async);
  uv_mutex_unlock(&loop->wq_mutex);
}

/* libuv changes the count with plain loads and stores. An atomic change from
 * another thread can be overwritten by those, but cannot corrupt them. Ours are
 * sequentially consistent, against the count of holds in loop/binding.c. */
static _Atomic(unsigned)* request_count(uv_loop_t* loop) {
  return (_Atomic(unsigned)*) &loop->active_reqs.count;
}

/* Relaxed throughout: only the loop's thread writes an entry, once, and a
 * thread that does not see it yet uses the shared flag. */
static _Atomic(const void*)* entry_of_copy(uv_loop_t* loop, int index) {
  return (_Atomic(const void*)*) &COPIES_OF(loop)[index];
}

#ifdef _WIN32

/* uv_loop_init() leaves that room, and the `data` of the pool's handle, as it
 * finds them. It does reset that handle's flags, so a bit that an async handle
 * has no use for says whether we have zeroed the two since. */
enum { HANDLE_ROOM_ZEROED = 0x40000000 };

/* Sequentially consistent, so that the bit comes after the zeroes. */
static _Atomic(unsigned)* flags_of_pool_handle(uv_loop_t* loop) {
  return (_Atomic(unsigned)*) &loop->wq_async.flags;
}

static bool room_is_zeroed(uv_loop_t* loop) {
  return (atomic_load(flags_of_pool_handle(loop)) & HANDLE_ROOM_ZEROED) != 0;
}

static void zero_room_once(uv_loop_t* loop) {
  if (room_is_zeroed(loop))
    return;

  loop->wq_async.data = NULL;
  for (int i = 0; i < MOST_COPIES; i++)
    atomic_store_explicit(entry_of_copy(loop, i), NULL, memory_order_relaxed);
  atomic_fetch_or(flags_of_pool_handle(loop), HANDLE_ROOM_ZEROED);
}

void uvs__uv_close_port(uv_loop_t* loop) {
  if (loop->iocp != NULL && loop->iocp != INVALID_HANDLE_VALUE)
    CloseHandle(loop->iocp);
}

#else
#define room_is_zeroed(loop) true
#define zero_room_once(loop) ((void) 0)
#endif

/* MOST_COPIES if `copy` has no entry. */
static int find_copy(uv_loop_t* loop, const void* copy) {
  int index = room_is_zeroed(loop) ? 0 : MOST_COPIES;

  while (index < MOST_COPIES &&
         atomic_load_explicit(entry_of_copy(loop, index),
                              memory_order_relaxed) != copy)
    index++;
  return index;
}

void uvs__uv_reserve_flag(uv_loop_t* loop) {
  int index;

  zero_room_once(loop);
  if (find_copy(loop, &this_copy) < MOST_COPIES)
    return;

  index = find_copy(loop, NULL);
  if (index < MOST_COPIES)
    atomic_store_explicit(
        entry_of_copy(loop, index), &this_copy, memory_order_relaxed);
}

static unsigned alive_flag(uv_loop_t* loop) {
  int index = find_copy(loop, &this_copy);

  return index < MOST_COPIES ? FLAG_OF_COPY(index) : SHARED_FLAG;
}

void uvs__uv_flag_alive(uv_loop_t* loop) {
  atomic_fetch_or(request_count(loop), alive_flag(loop));
}

void uvs__uv_unflag_alive(uv_loop_t* loop) {
  if (atomic_load(request_count(loop)) >= SHARED_FLAG)
    atomic_fetch_and(request_count(loop), ~(alive_flag(loop) | SHARED_FLAG));
}

void uvs__uv_count_request(uv_loop_t* loop, bool more) {
  atomic_fetch_add(request_count(loop), more ? 1U : ~0U);
}

bool uvs__uv_has_requests(const uv_loop_t* loop) {
  return atomic_load(request_count((uv_loop_t*) loop)) != 0;
}

unsigned uvs__uv_active_handles(const uv_loop_t* loop) {
  return loop->active_handles;
}

/* A libuv with assertions fills a closed loop with ones. */
bool uvs__uv_loop_closed(const uv_loop_t* loop) {
  return loop->internal_fields == NULL ||
         (uintptr_t) loop->internal_fields == UINTPTR_MAX;
}

/* libuv never uses the `data` of the pool's handle. Any copy of this library in
 * the process accepts the number that another has put there. */
uintptr_t uvs__uv_loop_id(uv_loop_t* loop) {
  zero_room_once(loop);
  if (loop->wq_async.data == NULL)
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    loop->wq_async.data = (void*) (uintptr_t) (uv_hrtime() | 1);
  return (uintptr_t) loop->wq_async.data;
}

/* libuv's flag for its internal handles would hide it too, but then only a
 * further pass of the loop could close it. */
void uvs__uv_hide(uv_handle_t* handle) {
  uv_unref(handle);
  ring_remove(&handle->handle_queue);
}

const void* uvs__uv_newest_handle(const uv_loop_t* loop) {
  return ((void* const*) (const void*) &loop->handle_queue)[PREV];
}

unsigned uvs__uv_stream_state(const uv_stream_t* stream) {
#ifdef _WIN32
  bool shutting_down = stream->stream.conn.shutdown_req != NULL;
#else
  bool shutting_down = stream->shutdown_req != NULL;
#endif

  /* Closing cancels a shutdown that has not happened yet. */
  return (stream->flags & STREAM_STATE) |
         (shutting_down ? STREAM_WRITABLE : 0U);
}

void uvs__uv_stream_set_state(uv_stream_t* stream, unsigned state) {
  stream->flags = (stream->flags & ~(unsigned) STREAM_STATE) | state;
}

/* The first of these shares its memory with a descriptor on Windows. */
void** uvs__uv_stream_room(uv_stream_t* stream) {
  return &stream->u.reserved[1];
}

static struct uv__work* pool_entry_of(uv_req_t* req) {
  switch (req->type) {
    case UV_FS:
      return &((uv_fs_t*) req)->work_req;
    case UV_GETADDRINFO:
      return &((uv_getaddrinfo_t*) req)->work_req;
    case UV_GETNAMEINFO:
      return &((uv_getnameinfo_t*) req)->work_req;
    case UV_RANDOM:
      return &((uv_random_t*) req)->work_req;
    case UV_WORK:
      return &((uv_work_t*) req)->work_req;
    default:
      return NULL;
  }
}

/* Never called. libuv overwrites its address when it takes the request. */
static void adopted_marker(struct uv__work* entry, int status) {
  (void) entry;
  (void) status;
}

void** uvs__uv_request_adopt(uv_req_t* req, uv_loop_t* loop) {
  struct uv__work* entry = pool_entry_of(req);

  if (entry == NULL)
    return NULL;

  entry->work = NULL;
  entry->done = adopted_marker;
  entry->loop = loop;
  ring_init(&entry->wq);
  return &req->reserved[0];
}

void** uvs__uv_request_adopted(uv_req_t* req) {
  const struct uv__work* entry = pool_entry_of(req);

  return entry != NULL && entry->done == adopted_marker ? &req->reserved[0]
                                                        : NULL;
}
