/* One service, whose hooks record their calls. */
#ifndef TEST_SUPPORT_SERVICES_H
#define TEST_SUPPORT_SERVICES_H

#include "support/futures.h"

typedef struct {
  uvs_service_t* service;
  int start_result;  /* for on_start to return */
  atomic_int cycles; /* that have begun */
  atomic_int starts;
  atomic_int errors;
  atomic_int last_error;
  atomic_int exits;
  int exit_status;
  place_t exit_place;
} service_fixture_t;

extern service_fixture_t sv;

/* An item that records what became of it. */
typedef struct {
  uvs_item_t item;
  atomic_int taken;
  atomic_int dropped;
  int status; /* of the drop */
} job_t;

/* Adds the host loop, and the recording hooks that `options` leaves out. */
void service_create(uvs_service_options_t options);
void service_start(uvs_service_options_t options);

/* Runs the host loop until the run has ended, and gives its status. */
int service_outcome(void);
int service_stop(uvs_stop_t how);
/* Destroys the service, then does fixture_finish(). */
void service_finish(void);

uvs_service_stats_t service_stats(void);

int sleep_forever(uvs_cycle_t* cycle, void* data);

#endif
