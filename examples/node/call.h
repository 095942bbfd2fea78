/* One call of f(limit, callback), from its arguments to its answer. */
#ifndef NODE_CALL_H
#define NODE_CALL_H

#include <node_api.h>
#include <uvsched.h>

#include "primes.h"

typedef struct {
  primes_t primes;
  napi_env env;
  napi_ref callback;
  napi_async_context context;
  union {
    napi_async_work work; /* on libuv's pool */
    uvs_task_t task;      /* on uvsched */
  };
} call_t;

/* NULL after it has thrown. `data` gets what the function was created with. */
call_t* call_create(napi_env env, napi_callback_info info, void** data);

/* Each frees the call. `status` is 0 or a libuv error. */
void call_answer(call_t* call, int status);
void call_refuse(call_t* call, int status); /* throws instead */

#endif
