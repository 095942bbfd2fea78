#include "stress/world/oracle.h"

void oracle_attempt(void) {
  world.unfinished++;
}

void oracle_finished(void) {
  REQUIRE(--world.unfinished >= 0);
}

void oracle_accepted(const site_t* site, bool counted) {
  world.accepted++;
  if (counted && is_private(site))
    site->model->enqueued++;
}

void oracle_refused(const site_t* site,
                    const site_t* reply,
                    bool counted,
                    int err) {
  if (err == UV_EAGAIN)
    REQUIRE(is_private(site) && site->model->options.queue_capacity != UVS_OFF);
  else if (err == UV_ESRCH)
    REQUIRE(may_be_degraded(site) || (reply != NULL && may_be_degraded(reply)));
  else
    REQUIRE_EQ(err, world.stopping ? UV_ESHUTDOWN : 0);

  if (counted && is_private(site))
    site->model->rejected++;
  oracle_finished();
}

void oracle_ended(const site_t* site, bool ran, int status) {
  if (!is_private(site))
    return;

  if (ran)
    site->model->executed++;
  else if (status == UV_ETIMEDOUT)
    site->model->expired++;
  else if (status == UV_ENOBUFS)
    site->model->discarded++;
  else
    site->model->cancelled++;
}

static void check_placement(const site_t* site) {
  uv_thread_t self = uv_thread_self();

  if (is_private(site)) {
    REQUIRE(uvs_current() == site->executor);
    REQUIRE(site->kind != ON_WORKER || uvs_current_thread() == site->index);
  } else {
    REQUIRE(uv_thread_equal(&self, &site->thread));
  }
}

/* `occupied` is relaxed, so that it orders nothing that the library should. */
void oracle_enter(site_t* site, bool inheritable) {
  REQUIRE(!site->closed);
  REQUIRE(site->model == NULL || !site->model->closed);
  if (!inheritable || !may_be_degraded(site))
    check_placement(site);
  if (site->kind != ON_POOL)
    REQUIRE(
        !atomic_exchange_explicit(&site->occupied, true, memory_order_relaxed));
}

void oracle_leave(site_t* site) {
  atomic_store_explicit(&site->occupied, false, memory_order_relaxed);
}
