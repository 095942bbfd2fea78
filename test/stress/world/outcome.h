/* What the test knows of a future, and the outcomes that this allows. */
#ifndef TEST_STRESS_OUTCOME_H
#define TEST_STRESS_OUTCOME_H

#include "stress/world/world.h"

typedef enum { RUN, THEN, PROMISE, TIMEOUT, ALL, ANY } future_kind_t;

typedef struct tracked_future_s tracked_future_t;

struct tracked_future_s {
  uvs_future_t* future; /* a reference, or NULL if none was asked for */
  atomic_int owners;
  future_kind_t kind;
  rng_t rng;
  target_t* target;
  tracked_future_t* next_pending;

  /* Set before it is cancelled, or given to a future that may cancel it. */
  atomic_bool may_be_cancelled;
  /* The status that the test gave it; 0 until then. The library's atomics must
   * order this and the other plain fields. */
  int result;
  int yields_left;
  bool died;
  uvs_promise_t* promise;
  uint64_t due; /* of a timeout */

  /* A continuation's source, and its place among those added there. */
  tracked_future_t* source;
  int number;
  /* The numbers of its own continuations. */
  int last_added;
  int last_called;
};

/* A value that holds `status`, for value_free() to free. */
void* value_new(int status);
void value_free(void* value);
long long values_in_use(void);

/* Once for each future, after it has settled. */
void outcome_check(const tracked_future_t* tracked);

#endif
