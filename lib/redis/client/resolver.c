#include "redis/client/resolver.h"

#include <netdb.h>
#include <pthread.h>
#include <string.h>

#include "redis/client/address.h"
#include "uvsched/memory.h"

typedef struct {
  uvs__redis_link_t link;
  uvs_future_t* future;
  char host[UVS__REDIS_HOST_SIZE];
} lookup_t;

/* The thread's own copy, since it may outlast the resolver. */
typedef struct {
  uvs_promise_t* promise;
  char host[UVS__REDIS_HOST_SIZE];
} query_t;

static void free_addresses(void* addresses) {
  freeaddrinfo(addresses);
}

/* Settles the promise only on success. Returns the code of getaddrinfo(). */
static int look_up(uvs_promise_t* promise, const char* host, int flags) {
  struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  struct addrinfo* addresses;
  int code = getaddrinfo(host, NULL, &hints, &addresses);

  if (code == 0)
    uvs_promise_settle(promise, 0, addresses, free_addresses);
  return code;
}

static void run_query(void* arg) {
  query_t query = *(query_t*) arg;
  int code;

  pthread_detach(pthread_self());
  uvs_free(arg);
  code = look_up(query.promise, query.host, 0);
  if (code != 0)
    uvs_promise_settle(
        query.promise, UV_EAI_FAIL, (void*) gai_strerror(code), NULL);
  uvs_promise_release(query.promise);
}

/* Being called is all that it is for: the loop wakes, and finds the result. */
static int wake_loop(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) source;
  (void) arg;
  return 0;
}

static int start_query(uvs_executor_t* loop,
                       const lookup_t* lookup,
                       uvs_promise_t* promise) {
  query_t* query = uvs_malloc(sizeof(*query));
  uv_thread_t thread;
  int err;

  if (query == NULL)
    return UV_ENOMEM;

  query->promise = promise;
  memcpy(query->host, lookup->host, sizeof(query->host));
  uvs_promise_retain(promise);
  err = uvs_future_then(NULL, lookup->future, loop, wake_loop, NULL);
  if (err == 0)
    err = uv_thread_create(&thread, run_query, query);
  if (err != 0) {
    uvs_promise_release(promise);
    uvs_free(query);
  }
  return err;
}

static void destroy(lookup_t* lookup) {
  uvs__redis_list_remove(&lookup->link);
  uvs_future_release(lookup->future);
  uvs_free(lookup);
}

static int start(uvs_future_t** addresses,
                 uvs__redis_resolver_t* resolver,
                 const char* host) {
  lookup_t* lookup = uvs_malloc(sizeof(*lookup));
  uvs_promise_t* promise = NULL;
  int err;

  if (lookup == NULL)
    return UV_ENOMEM;

  *lookup = (lookup_t){.future = NULL};
  memcpy(lookup->host, host, strlen(host) + 1);
  uvs__redis_list_append(&resolver->lookups, &lookup->link, lookup);
  err = uvs_promise_create(&promise, &lookup->future);
  if (err == 0 && look_up(promise, host, AI_NUMERICHOST) != 0)
    err = start_query(resolver->loop, lookup, promise);
  uvs_promise_release(promise);
  if (err != 0) {
    destroy(lookup);
    return err;
  }

  uvs_future_retain(lookup->future);
  *addresses = lookup->future;
  return 0;
}

int uvs__redis_resolve(uvs_future_t** addresses,
                       uvs__redis_resolver_t* resolver,
                       const char* host) {
  lookup_t* lookup = uvs__redis_list_first(&resolver->lookups);

  while (lookup != NULL && strcmp(lookup->host, host) != 0)
    lookup = uvs__redis_list_next(&lookup->link);
  if (lookup == NULL)
    return start(addresses, resolver, host);

  uvs_future_retain(lookup->future);
  *addresses = lookup->future;
  return 0;
}

void uvs__redis_resolver_forget(uvs__redis_resolver_t* resolver,
                                const uvs_future_t* addresses) {
  lookup_t* lookup = uvs__redis_list_first(&resolver->lookups);

  while (lookup != NULL && lookup->future != addresses)
    lookup = uvs__redis_list_next(&lookup->link);
  if (lookup != NULL)
    destroy(lookup);
}

void uvs__redis_resolver_init(uvs__redis_resolver_t* resolver,
                              uvs_executor_t* loop) {
  resolver->loop = loop;
  uvs__redis_list_init(&resolver->lookups);
}

void uvs__redis_resolver_close(uvs__redis_resolver_t* resolver) {
  lookup_t* next;

  for (lookup_t* lookup = uvs__redis_list_first(&resolver->lookups);
       lookup != NULL;
       lookup = next) {
    next = uvs__redis_list_next(&lookup->link);
    uvs_future_cancel(lookup->future); /* or the loop would wait for it */
    destroy(lookup);
  }
}
