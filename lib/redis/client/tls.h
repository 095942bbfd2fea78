/* TLS, which hiredis carries out once this has set up OpenSSL for it. The
 * helpers that hiredis 1.0 to 1.3 have for that verify no host name. */
#ifndef UVS_REDIS_CLIENT_TLS_H
#define UVS_REDIS_CLIENT_TLS_H

#include "redis/client/error.h"
#include "uvsched/redis.h"

struct ssl_ctx_st;
struct ssl_st;

typedef struct {
  struct ssl_ctx_st* context; /* NULL: no TLS */
  const uvs_redis_server_t* options;
} uvs__redis_tls_t;

/* Borrows `options`. Close it after an error too. */
void uvs__redis_tls_init(uvs__redis_tls_t* tls,
                         const uvs_redis_server_t* options,
                         uvs__redis_error_t* error);
void uvs__redis_tls_close(uvs__redis_tls_t* tls);
/* Frees what OpenSSL keeps for the calling thread, which is about to end. */
void uvs__redis_tls_leave_thread(void);

/* Begins the handshake on a connected socket. `context` owns the result, which
 * is NULL after an error. */
struct ssl_st* uvs__redis_tls_begin(const uvs__redis_tls_t* tls,
                                    redisContext* context,
                                    const char* host,
                                    uvs__redis_error_t* error);

/* Goes on with it. Returns the poll event that it needs next, or 0 once it has
 * succeeded or failed. */
int uvs__redis_tls_handshake(struct ssl_st* ssl, uvs__redis_error_t* error);

/* After a failed read or write: sets the error, if it was one of TLS. */
void uvs__redis_tls_explain(const struct ssl_st* ssl,
                            uvs__redis_error_t* error);

#endif
