/* The twins of uv_getaddrinfo() and uv_getnameinfo(). The fields `addrinfo`,
 * `host` and `service` of their requests are declared as private, but uv.h says
 * that they are not. */

/* As libuv is built. With musl, it sets the size of `host`. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "uvsched/dns.h"

#include <stdbool.h>
#include <string.h>

#include "adapt/request.h"
#include "base/alloc.h"

/* libuv refuses a host name that does not fit in this many bytes. */
enum { DNS_NAME_SIZE = 256 };

typedef struct {
  uvs__request_t base;
  uv_getaddrinfo_cb cb;
  const char* node; /* these three are NULL, or point to the copies below */
  const char* service;
  const struct addrinfo* hints;
  int result;
  struct addrinfo hints_copy;
  char strings[];
} addrinfo_request_t;

typedef struct {
  uvs__request_t base;
  uv_getnameinfo_cb cb;
  union {
    struct sockaddr any;
    struct sockaddr_in ip4;
    struct sockaddr_in6 ip6;
  } addr;
  int flags;
  int result;
  char addr_text[INET6_ADDRSTRLEN];
} nameinfo_request_t;

static int dns_submit(uvs__request_t* request,
                      uvs_executor_t* executor,
                      uv_loop_t* loop) {
  int err = uvs__request_submit(request, executor, loop);

  if (err != 0)
    uvs__free(request);
  return err;
}

static int dns_status(int status, int result) {
  /* gcc 12 miscompiles this as a conditional expression, on arm with -O1. */
  if (status == UV_ECANCELED)
    return UV_EAI_CANCELED;
  return status != 0 ? status : result;
}

/* A synchronous lookup counts itself among its loop's requests, and uses the
 * loop for nothing else. The user's loop belongs to another thread, so each
 * lookup in this file gets a zeroed one. */
static int dns_resolve(const char* node,
                       const char* service,
                       const struct addrinfo* hints,
                       struct addrinfo** list) {
  uv_loop_t loop = {0};
  uv_getaddrinfo_t own = {0};
  int result = uv_getaddrinfo(&loop, &own, NULL, node, service, hints);

  *list = own.addrinfo;
  return result;
}

static bool dns_is_plain_name(const char* node) {
  size_t length = 0;

  for (; node[length] != '\0'; length++) {
    if ((unsigned char) node[length] > 0x7F)
      return false;
  }
  return length > 0 && length < DNS_NAME_SIZE;
}

/* libuv converts a name to ASCII before it queues the lookup, and returns an
 * error of that at once. Its rules differ between versions, so it is asked
 * about any unusual name, with hints that the resolver refuses unseen. */
static int dns_check_name(const char* node) {
  const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_family = -1};
  struct addrinfo* list;
  int err;

  if (node == NULL || dns_is_plain_name(node))
    return 0;

  err = dns_resolve(node, NULL, &hints, &list);
  uv_freeaddrinfo(list);
  return err == UV_EINVAL || err == UV_E2BIG ? err : 0;
}

static void addrinfo_work(uvs__request_t* base) {
  addrinfo_request_t* request = (addrinfo_request_t*) base;
  uv_getaddrinfo_t* req = (uv_getaddrinfo_t*) base->req;

  request->result = dns_resolve(
      request->node, request->service, request->hints, &req->addrinfo);
}

static void addrinfo_done(uvs__request_t* base, int status) {
  addrinfo_request_t* request = (addrinfo_request_t*) base;
  uv_getaddrinfo_t* req = (uv_getaddrinfo_t*) base->req;
  uv_getaddrinfo_cb cb = request->cb;

  status = dns_status(status, request->result);
  uvs__free(request);
  cb(req, status, req->addrinfo);
}

int uvs_getaddrinfo(uvs_executor_t* executor,
                    uv_loop_t* loop,
                    uv_getaddrinfo_t* req,
                    uv_getaddrinfo_cb cb,
                    const char* node,
                    const char* service,
                    const struct addrinfo* hints) {
  addrinfo_request_t* request;
  size_t node_size;
  size_t service_size;
  int err;

  if (executor == NULL || cb == NULL)
    return uv_getaddrinfo(loop, req, cb, node, service, hints);
  if (loop == NULL || req == NULL || (node == NULL && service == NULL))
    return UV_EINVAL;
  err = dns_check_name(node);
  if (err != 0)
    return err;

  node_size = node != NULL ? strlen(node) + 1 : 0;
  service_size = service != NULL ? strlen(service) + 1 : 0;
  request = uvs__malloc(sizeof(*request) + node_size + service_size);
  if (request == NULL)
    return UV_ENOMEM;

  *request = (addrinfo_request_t){.base = {.task.label = "uv_getaddrinfo",
                                           .req = (uv_req_t*) req,
                                           .callback = (uintptr_t) cb,
                                           .work = addrinfo_work,
                                           .done = addrinfo_done},
                                  .cb = cb};
  if (node != NULL)
    request->node = memcpy(request->strings, node, node_size);
  if (service != NULL)
    request->service =
        memcpy(request->strings + node_size, service, service_size);
  if (hints != NULL)
    request->hints = memcpy(&request->hints_copy, hints, sizeof(*hints));
  request->base.subject = request->node;

  req->type = UV_GETADDRINFO;
  req->loop = loop;
  req->addrinfo = NULL;
  return dns_submit(&request->base, executor, loop);
}

static void nameinfo_work(uvs__request_t* base) {
  nameinfo_request_t* request = (nameinfo_request_t*) base;
  uv_getnameinfo_t* req = (uv_getnameinfo_t*) base->req;
  uv_loop_t loop = {0};
  uv_getnameinfo_t own;

  request->result =
      uv_getnameinfo(&loop, &own, NULL, &request->addr.any, request->flags);
  if (request->result == 0) {
    memcpy(req->host, own.host, strlen(own.host) + 1);
    memcpy(req->service, own.service, strlen(own.service) + 1);
  }
}

static void nameinfo_done(uvs__request_t* base, int status) {
  nameinfo_request_t* request = (nameinfo_request_t*) base;
  uv_getnameinfo_t* req = (uv_getnameinfo_t*) base->req;
  uv_getnameinfo_cb cb = request->cb;

  status = dns_status(status, request->result);
  uvs__free(request);
  if (status == 0)
    cb(req, 0, req->host, req->service);
  else
    cb(req, status, NULL, NULL);
}

int uvs_getnameinfo(uvs_executor_t* executor,
                    uv_loop_t* loop,
                    uv_getnameinfo_t* req,
                    uv_getnameinfo_cb cb,
                    const struct sockaddr* addr,
                    int flags) {
  nameinfo_request_t* request;

  if (executor == NULL || cb == NULL)
    return uv_getnameinfo(loop, req, cb, addr, flags);
  if (loop == NULL || req == NULL || addr == NULL ||
      (addr->sa_family != AF_INET && addr->sa_family != AF_INET6))
    return UV_EINVAL;

  request = uvs__malloc(sizeof(*request));
  if (request == NULL)
    return UV_ENOMEM;

  *request = (nameinfo_request_t){.base = {.task.label = "uv_getnameinfo",
                                           .req = (uv_req_t*) req,
                                           .subject = request->addr_text,
                                           .callback = (uintptr_t) cb,
                                           .work = nameinfo_work,
                                           .done = nameinfo_done},
                                  .cb = cb,
                                  .flags = flags};
  memcpy(&request->addr,
         addr,
         addr->sa_family == AF_INET ? sizeof(request->addr.ip4)
                                    : sizeof(request->addr.ip6));
  uv_ip_name(
      &request->addr.any, request->addr_text, sizeof(request->addr_text));

  req->type = UV_GETNAMEINFO;
  req->loop = loop;
  return dns_submit(&request->base, executor, loop);
}
