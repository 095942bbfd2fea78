#include "stress/world/outcome.h"

#include <stdlib.h>

#include "stress/world/oracle.h"

static atomic_llong values;

void* value_new(int status) {
  int* value = malloc(sizeof(*value));

  REQUIRE(value != NULL);
  *value = status;
  values++;
  return value;
}

void value_free(void* value) {
  REQUIRE(--values >= 0);
  free(value);
}

long long values_in_use(void) {
  return values;
}

static void check_result(const tracked_future_t* tracked, int status) {
  const int* value = uvs_future_value(tracked->future);

  REQUIRE_EQ(status, tracked->result);
  REQUIRE(value != NULL && *value == status);
}

static void check_run(const tracked_future_t* tracked, int status) {
  if (tracked->died)
    REQUIRE_EQ(status, UV_ESRCH);
  else if (tracked->result != 0)
    check_result(tracked, status);
  else
    oracle_check_dropped(tracked->target, status, tracked->may_be_cancelled);
  oracle_ended(tracked->target, tracked->died || tracked->result != 0, status);
  oracle_finished();
}

static void check_promise(const tracked_future_t* tracked, int status) {
  if (status == UV_ECANCELED)
    REQUIRE(tracked->may_be_cancelled);
  else if (status == UV_EPIPE)
    REQUIRE(tracked->promise == NULL && tracked->result == 0);
  else
    check_result(tracked, status);
}

static bool has_outcome_of_an_input(const uvs_future_t* future) {
  const uvs_future_t* input;

  for (size_t i = 0; (input = uvs_future_input(future, i)) != NULL; i++) {
    if (uvs_future_status(input) == uvs_future_status(future) &&
        uvs_future_value(input) == uvs_future_value(future))
      return true;
  }
  return false;
}

static void check_timeout(const tracked_future_t* tracked, int status) {
  if (has_outcome_of_an_input(tracked->future))
    return;

  if (status == UV_ETIMEDOUT) {
    REQUIRE(uv_hrtime() >= tracked->due);
  } else {
    REQUIRE_EQ(status, UV_ECANCELED);
    REQUIRE(world.stopping || may_be_degraded(tracked->target));
  }
}

/* Every input must have settled, and must have failed if `only_failures`. */
static int first_failure(const uvs_future_t* future, bool only_failures) {
  const uvs_future_t* input;
  int failure = 0;

  for (size_t i = 0; (input = uvs_future_input(future, i)) != NULL; i++) {
    int status = uvs_future_status(input);

    REQUIRE(status != UVS_PENDING);
    REQUIRE(status < 0 || !only_failures);
    if (failure == 0 && status < 0)
      failure = status;
  }
  return failure;
}

void outcome_check(const tracked_future_t* tracked) {
  int status = uvs_future_status(tracked->future);

  if (tracked->kind == RUN)
    check_run(tracked, status);
  else if (tracked->kind == THEN)
    check_result(tracked, status);
  else if (tracked->kind == PROMISE)
    check_promise(tracked, status);
  else if (tracked->kind == TIMEOUT)
    check_timeout(tracked, status);
  else if (tracked->kind == ANY && status >= 0)
    REQUIRE(has_outcome_of_an_input(tracked->future));
  else
    REQUIRE_EQ(status, first_failure(tracked->future, tracked->kind == ANY));
}
