#include "redis/session.h"

#include <string.h>

#include "redis/delivery.h"
#include "redis/group.h"
#include "redis/node.h"
#include "redis/outcome.h"

enum {
  FIRST_BACKOFF_MS = 50,
  LAST_BACKOFF_MS = 2000,
  MAX_REDIRECTS = 4, /* in one round */
  /* A primary that is being replaced may accept writes for seconds more, and
   * they are lost. So the Sentinel is asked again, this often. */
  SENTINEL_POLL_MS = 1000,
  /* The server looks at the timeouts of blocked reads only now and then. */
  BLOCK_SLACK_MS = 1000
};

typedef uvs__redis_connection_t connection_t;
typedef uvs__redis_session_t session_t;

static bool uses_sentinel(const uvs_redis_t* node) {
  return node->config.server.sentinel_primary != NULL;
}

static void open_connections(uvs_redis_t* node,
                             const uvs__redis_address_t* server) {
  const uvs__redis_login_t* login = &node->config.login;

  node->session.state = UVS__REDIS_JOINING;
  node->session.server = *server;
  uvs__redis_pool_open(&node->producer.pool, &node->network, login, server);
  if (node->config.options.stream_count == 0)
    return;

  uvs__redis_connection_open(&node->control, &node->network, login, server);
  uvs__redis_connection_open(&node->reading, &node->network, login, server);
  uvs__redis_group_join(node);
}

static void ask_sentinel(uvs_redis_t* node) {
  session_t* session = &node->session;

  session->asked_at = uv_now(&node->loop);
  uvs__redis_sentinel_ask(&session->sentinel,
                          &node->network,
                          &node->config.sentinel_login,
                          &session->hosts[session->current],
                          node->config.server.sentinel_primary);
}

static void attempt(uv_timer_t* timer) {
  uvs_redis_t* node = timer->data;
  session_t* session = &node->session;

  session->attempts++;
  if (uses_sentinel(node)) {
    session->state = UVS__REDIS_LOCATING;
    session->server = session->hosts[session->current];
    ask_sentinel(node);
  } else {
    open_connections(node, &session->hosts[session->current]);
  }
}

void uvs__redis_session_start(uvs_redis_t* node) {
  const uvs__redis_url_t* url = &node->config.url;
  session_t* session = &node->session;

  memcpy(session->hosts, url->hosts, sizeof(url->hosts));
  session->host_count = url->host_count;
  session->backoff_ms = FIRST_BACKOFF_MS;
  uv_timer_init(&node->loop, &session->retry);
  session->retry.data = node;
  attempt(&session->retry);
}

static void come_up(uvs_redis_t* node) {
  session_t* session = &node->session;

  session->state = UVS__REDIS_UP;
  session->up_since = uv_now(&node->loop);
  uvs_meter_set(node->meters.of[UVS__REDIS_CONNECTED],
                node->jobs.refusal != UV_ESHUTDOWN);

  if (session->outage.status != 0)
    uvs__redis_report(node, UVS_REDIS_RECONNECTED, "connected");
  uvs__redis_error_clear(&session->outage);
  uvs_promise_settle(node->ready_promise, 0, NULL, NULL);
}

/* The first of the connections that the session needs to have failed, or NULL.
 * Once the primary is known, a Sentinel is not among them. */
static const connection_t* failed_connection(const uvs_redis_t* node) {
  const connection_t* needed[] = {
      &node->control, &node->reading, &node->producer.pool.first, NULL};

  if (node->session.state == UVS__REDIS_LOCATING)
    needed[0] = &node->session.sentinel.connection;
  for (size_t i = 0; needed[i] != NULL; i++) {
    if (needed[i]->error.status != 0)
      return needed[i];
  }
  return NULL;
}

static void for_each_connection(uvs_redis_t* node, void (*cb)(connection_t*)) {
  cb(&node->session.sentinel.connection);
  cb(&node->control);
  cb(&node->reading);
  for (size_t i = 0; i < node->producer.pool.count; i++)
    cb(node->producer.pool.connections[i]);
}

void uvs__redis_session_receive(uvs_redis_t* node) {
  session_t* session = &node->session;

  for_each_connection(node, uvs__redis_connection_receive);
  if (session->state == UVS__REDIS_LOCATING &&
      session->sentinel.primary.port != 0)
    open_connections(node, &session->sentinel.primary);
  if (session->state == UVS__REDIS_JOINING && failed_connection(node) == NULL &&
      node->control.unanswered == 0 && node->reading.unanswered == 0 &&
      node->producer.pool.first.unanswered == 0)
    come_up(node);
}

static void disconnect(uvs_redis_t* node) {
  node->session.state = UVS__REDIS_DOWN;
  uvs__redis_sentinel_close(&node->session.sentinel);
  uvs__redis_connection_close(&node->control);
  uvs__redis_connection_close(&node->reading);
  uvs__redis_producer_disconnect(node);
  uvs__redis_outcomes_requeue(node);
  uvs__redis_leases_reset(node);
  uvs__redis_batches_reset(node);
  uvs_meter_set(node->meters.of[UVS__REDIS_CONNECTED], 0);
}

/* A node that runs jobs must be back in time to renew them. The clock's low
 * digits keep many nodes from returning at one instant. */
static void retry_later(uvs_redis_t* node) {
  session_t* session = &node->session;
  uint64_t half = session->backoff_ms / 2;

  uv_timer_start(&session->retry, attempt, half + uv_hrtime() / 1000 % half, 0);
  session->attempts = 0;
  session->backoff_ms *= 2;
  if (session->backoff_ms > LAST_BACKOFF_MS)
    session->backoff_ms = LAST_BACKOFF_MS;
  if (node->config.options.stream_count > 0 &&
      session->backoff_ms > node->config.renewal_ms)
    session->backoff_ms = node->config.renewal_ms;
}

static void report_outage(uvs_redis_t* node, const uvs__redis_error_t* error) {
  if (strcmp(error->text, node->session.outage.text) != 0)
    uvs__redis_report(node,
                      error->status == UV_ENOTCONN ? UVS_REDIS_DISCONNECTED
                                                   : UVS_REDIS_REFUSED,
                      "%s; trying again",
                      error->text);
  node->session.outage = *error;
  if (uvs_future_status(node->ready) == UVS_PENDING)
    uvs__redis_settle_escaped(node->ready_promise, error->status, error->text);
}

static void next_host(session_t* session) {
  session->current = (session->current + 1) % session->host_count;
}

/* Takes copies, since they are a part of what it closes. */
static void start_over(uvs_redis_t* node,
                       uvs__redis_error_t error,
                       uvs__redis_address_t moved_to) {
  session_t* session = &node->session;
  bool was_up = session->state == UVS__REDIS_UP;
  bool refused = error.status != UV_ENOTCONN;
  bool round_goes_on;

  disconnect(node);
  if (was_up && uv_now(&node->loop) - session->up_since > LAST_BACKOFF_MS) {
    session->backoff_ms = FIRST_BACKOFF_MS;
    session->attempts = 0;
  }

  if (moved_to.port != 0 && !uses_sentinel(node)) {
    session->current = node->config.url.host_count;
    session->host_count = session->current + 1;
    session->hosts[session->current] = moved_to;
    round_goes_on = session->attempts < session->host_count + MAX_REDIRECTS;
  } else {
    next_host(session);
    round_goes_on =
        !was_up && !refused && session->attempts < session->host_count;
  }

  if (round_goes_on) {
    uv_timer_start(&session->retry, attempt, 0, 0);
    return;
  }

  retry_later(node);
  report_outage(node, &error);
  uvs__redis_producer_expire(
      node, refused && !was_up ? UINT64_MAX : uv_now(&node->loop), &error);
}

static void follow_sentinel(uvs_redis_t* node) {
  session_t* session = &node->session;
  const uvs__redis_address_t* primary = &session->sentinel.primary;

  if (session->sentinel.connection.error.status != 0) {
    uvs__redis_sentinel_close(&session->sentinel);
    next_host(session);
  } else if (primary->port != 0 &&
             !uvs__redis_address_equal(primary, &session->server)) {
    uvs__redis_address_text_t name = uvs__redis_address_text(primary);
    uvs__redis_error_t error = {0};

    uvs__redis_error_set(
        &error, UV_ENOTCONN, "Sentinel says the primary is now %s", name.text);
    start_over(node, error, (uvs__redis_address_t){.port = 0});
  }
}

void uvs__redis_session_flush(uvs_redis_t* node) {
  const connection_t* failed;

  for_each_connection(node, uvs__redis_connection_flush);
  uvs__redis_producer_recover(node);
  failed = failed_connection(node);
  if (failed != NULL)
    start_over(node, failed->error, failed->moved_to);
  else
    follow_sentinel(node);
}

static void tick_connections(uvs_redis_t* node) {
  uint64_t timeout_ms = (uint64_t) node->config.options.timeout_ms;
  uint64_t tick_ms = node->config.tick_ms;
  uint64_t block_ms =
      node->session.state == UVS__REDIS_UP ? tick_ms + BLOCK_SLACK_MS : 0;

  uvs__redis_connection_tick(
      &node->session.sentinel.connection, tick_ms, timeout_ms);
  uvs__redis_connection_tick(&node->control, tick_ms, timeout_ms);
  uvs__redis_connection_tick(&node->reading, tick_ms, timeout_ms + block_ms);
  for (size_t i = 0; i < node->producer.pool.count; i++)
    uvs__redis_connection_tick(
        node->producer.pool.connections[i], tick_ms, timeout_ms);
}

void uvs__redis_session_tick(uvs_redis_t* node) {
  const session_t* session = &node->session;

  tick_connections(node);
  if (session->state == UVS__REDIS_UP && uses_sentinel(node) &&
      uv_now(&node->loop) - session->asked_at >= SENTINEL_POLL_MS &&
      session->sentinel.connection.unanswered == 0)
    ask_sentinel(node);
}

void uvs__redis_session_close(uvs_redis_t* node) {
  disconnect(node);
  uv_close((uv_handle_t*) &node->session.retry, NULL);
}
