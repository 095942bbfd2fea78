#include "support/services.h"

service_fixture_t sv;

static uvs_cycle_cb counted_cycle;

static int count_cycle(uvs_cycle_t* cycle, void* data) {
  REQUIRE(sv.starts == sv.exits + 1);
  sv.cycles++;
  return counted_cycle(cycle, data);
}

static int record_start(void* data) {
  (void) data;
  sv.starts++;
  return sv.start_result;
}

static void record_error(int status, int consumer, void* data) {
  (void) consumer;
  (void) data;
  sv.last_error = status;
  sv.errors++;
}

static void record_drop(uvs_item_t* item, int status, void* data) {
  job_t* job = (job_t*) item;

  (void) data;
  job->status = status;
  job->dropped++;
}

static void record_exit(int status, void* data) {
  (void) data;
  sv.exit_status = status;
  sv.exit_place = place_here();
  sv.exits++;
}

void service_create(uvs_service_options_t options) {
  counted_cycle = options.cycle;
  options.cycle = count_cycle;
  options.loop = fx.loop;
  if (options.on_start == NULL)
    options.on_start = record_start;
  if (options.on_error == NULL)
    options.on_error = record_error;
  if (options.on_drop == NULL)
    options.on_drop = record_drop;
  if (options.on_exit == NULL)
    options.on_exit = record_exit;
  REQUIRE_OK(uvs_service_create(&sv.service, &options));
}

void service_start(uvs_service_options_t options) {
  service_create(options);
  REQUIRE_OK(uvs_service_start(sv.service));
}

int service_outcome(void) {
  uvs_future_t* stopped;

  REQUIRE_OK(uvs_service_when_stopped(sv.service, &stopped));
  return outcome_of(stopped);
}

int service_stop(uvs_stop_t how) {
  REQUIRE_OK(uvs_service_stop(sv.service, how));
  return service_outcome();
}

void service_finish(void) {
  uvs_service_destroy(sv.service);
  fixture_finish();
  sv.service = NULL;
}

uvs_service_stats_t service_stats(void) {
  uvs_service_stats_t stats;

  uvs_service_stats(sv.service, &stats);
  return stats;
}

int sleep_forever(uvs_cycle_t* cycle, void* data) {
  (void) data;
  return uvs_cycle_sleep(cycle, UVS_FOREVER);
}
