#include "call.h"

#include <stdlib.h>

static bool get_limit(napi_env env, napi_value value, uint32_t* limit) {
  double number;

  /* The first conversion wraps and truncates, and the second shows it. */
  return napi_get_value_uint32(env, value, limit) == napi_ok &&
         napi_get_value_double(env, value, &number) == napi_ok &&
         number == *limit;
}

static bool is_function(napi_env env, napi_value value) {
  napi_valuetype type;

  return napi_typeof(env, value, &type) == napi_ok && type == napi_function;
}

static napi_value string(napi_env env, const char* text) {
  napi_value value = NULL;

  napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &value);
  return value;
}

static napi_value error(napi_env env, int status) {
  napi_value code = string(env, uv_err_name(status));
  napi_value value = NULL;

  napi_create_error(env, code, string(env, uv_strerror(status)), &value);
  return value;
}

call_t* call_create(napi_env env, napi_callback_info info, void** data) {
  napi_value argv[2];
  size_t argc = 2;
  uint32_t limit;
  call_t* call;

  napi_get_cb_info(env, info, &argc, argv, NULL, data);
  if (!get_limit(env, argv[0], &limit) || !is_function(env, argv[1])) {
    napi_throw_type_error(
        env, NULL, "expected an integer from 0 to 2**32 - 1, and a callback");
    return NULL;
  }

  call = calloc(1, sizeof(*call));
  if (call == NULL) {
    napi_throw(env, error(env, UV_ENOMEM));
    return NULL;
  }

  call->primes.limit = limit;
  call->env = env;
  napi_create_reference(env, argv[1], 1, &call->callback);
  napi_async_init(env, NULL, string(env, "primes"), &call->context);
  return call;
}

static void call_free(call_t* call) {
  napi_async_destroy(call->env, call->context);
  napi_delete_reference(call->env, call->callback);
  free(call);
}

void call_answer(call_t* call, int status) {
  napi_env env = call->env;
  napi_handle_scope scope;
  napi_value callback;
  napi_value global;
  napi_value thrown;
  napi_value argv[2];

  napi_open_handle_scope(env, &scope);
  napi_get_reference_value(env, call->callback, &callback);
  napi_get_global(env, &global);
  napi_get_null(env, &argv[0]);
  napi_create_uint32(env, call->primes.count, &argv[1]);
  if (status != 0)
    argv[0] = error(env, status);

  /* Once the environment is ending, Node refuses both of these. */
  if (napi_make_callback(env,
                         call->context,
                         global,
                         callback,
                         status == 0 ? 2 : 1,
                         argv,
                         NULL) == napi_pending_exception) {
    napi_get_and_clear_last_exception(env, &thrown);
    napi_fatal_exception(env, thrown);
  }

  call_free(call);
  napi_close_handle_scope(env, scope);
}

void call_refuse(call_t* call, int status) {
  napi_throw(call->env, error(call->env, status));
  call_free(call);
}
