/* Twins of libuv's name lookups. The rules at the top of fs.h hold for them
 * too, but a cancelled lookup gets UV_EAI_CANCELED, as it does from libuv. */
#ifndef UVSCHED_DNS_H
#define UVSCHED_DNS_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `node`, `service` and `hints` are copied. Free the list that `cb` gets with
 * uv_freeaddrinfo(). */
UVS_EXTERN int uvs_getaddrinfo(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_getaddrinfo_t* req,
                               uv_getaddrinfo_cb cb,
                               const char* node,
                               const char* service,
                               const struct addrinfo* hints);

/* `addr` is copied. The strings that `cb` gets are a part of `req`. */
UVS_EXTERN int uvs_getnameinfo(uvs_executor_t* executor,
                               uv_loop_t* loop,
                               uv_getnameinfo_t* req,
                               uv_getnameinfo_cb cb,
                               const struct sockaddr* addr,
                               int flags);

#ifdef __cplusplus
}
#endif

#endif
