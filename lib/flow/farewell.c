/* The calls that a service owes at the end of a run, and for items that it
 * drops. Any of them may end the thread, and the rest are made all the same. */
#include "exec/home.h"
#include "flow/notice.h"
#include "flow/service.h"

typedef struct {
  uvs_service_t* service; /* a reference, or NULL once that is released */
  uvs__agenda_t agenda;
  uvs__list_t items;
  int drop_status;
  bool exit_called;
} farewell_t;

/* Under the mutex, as a push looks at an item's link. */
static uvs_item_t* next_to_drop(farewell_t* farewell) {
  uvs_item_t* item;

  if (uvs__list_empty(&farewell->items))
    return NULL;

  uv_mutex_lock(&farewell->service->mutex);
  item = uvs__items_pop(&farewell->items);
  uv_mutex_unlock(&farewell->service->mutex);
  return item;
}

static void drop_items(farewell_t* farewell) {
  const uvs_service_options_t* options = &farewell->service->options;
  uvs_item_t* item;

  while ((item = next_to_drop(farewell)) != NULL)
    options->on_drop(item, farewell->drop_status, options->data);
}

static void let_go(farewell_t* farewell) {
  uvs__release(&farewell->service->refs);
  farewell->service = NULL;
}

static void hand_back(void* arg) {
  farewell_t* farewell = arg;

  uvs__agenda_finish(&farewell->agenda);
  if (farewell->service != NULL) {
    drop_items(farewell);
    let_go(farewell);
  }
}

void uvs__service_hand_back(uvs_service_t* service,
                            uvs__list_t items,
                            int status) {
  farewell_t farewell = {.service = service,
                         .agenda.here = uvs_current(),
                         .items = items,
                         .drop_status = status};

  uvs__service_unlock_onto(service, &farewell.agenda);
  uvs__thread_insist(hand_back, &farewell);
}

/* While the phase is ENDING, nobody else looks at the run's fields. */
static void call_last_hooks(farewell_t* farewell) {
  uvs_service_t* service = farewell->service;
  const uvs_service_options_t* options = &service->options;

  /* The executor shut down before the first step. */
  if (!service->prepared) {
    int status;

    service->prepared = true;
    status = options->on_start != NULL ? options->on_start(options->data) : 0;
    if (status < 0 && service->status == 0)
      service->status = status;
  }

  drop_items(farewell);

  if (!farewell->exit_called) {
    farewell->exit_called = true;
    if (options->on_exit != NULL)
      options->on_exit(service->status, options->data);
  }
}

static void become_stopped(uvs_service_t* service, uvs__agenda_t* agenda) {
  uvs__list_t notices = {0};
  int status;

  uv_mutex_lock(&service->mutex);
  uvs__lag_stop(service);
  if (service->options.executor == NULL)
    uvs__home_release(service->executor);
  service->phase = UVS__SERVICE_STOPPED;
  status = service->status;
  uvs__list_splice(&notices, &service->stop_notices);
  uv_mutex_unlock(&service->mutex);

  uvs__notices_settle(&notices, status, agenda);
}

static void end_run(void* arg) {
  farewell_t* farewell = arg;

  uvs__agenda_finish(&farewell->agenda);
  if (farewell->service != NULL) {
    call_last_hooks(farewell);
    become_stopped(farewell->service, &farewell->agenda);
    let_go(farewell);
    uvs__agenda_finish(&farewell->agenda);
  }
}

void uvs__service_end_run(uvs_service_t* service) {
  farewell_t farewell = {.service = service,
                         .agenda.here = uvs_current(),
                         .items = uvs__queue_clear(service),
                         .drop_status = UV_ECANCELED};

  uvs__service_wind_down(service, UVS__SERVICE_ENDING, 0);
  uvs__service_unlock_onto(service, &farewell.agenda);
  uvs__thread_insist(end_run, &farewell);
}
