#include "redis/session.h"

#include <stdlib.h>
#include <string.h>

#include "redis/add.h"
#include "redis/outcome.h"
#include "redis/report.h"

/* Before 7.0, a deleted entry stays pending however often it is claimed. */
enum { OLDEST_SERVER = 7 };
enum { FIRST_BACKOFF_MS = 50, LAST_BACKOFF_MS = 2000 };

/* From HELLO's flat list of names and values. */
static const char* version_in(const redisReply* reply) {
  for (size_t i = 0; i + 1 < reply->elements; i += 2) {
    const redisReply* name = reply->element[i];
    const redisReply* value = reply->element[i + 1];

    if (name->type == REDIS_REPLY_STRING && value->type == REDIS_REPLY_STRING &&
        strcmp(name->str, "version") == 0)
      return value->str;
  }
  return NULL;
}

static void on_hello(redisAsyncContext* context, void* reply, void* fault) {
  const char* version;

  if (!uvs__redis_heard(context, reply))
    return;

  /* That error goes on to quote the arguments, the password among them. */
  if (uvs__redis_is_error(reply, "ERR unknown command"))
    version = "5 or older";
  else
    version = version_in(reply);

  if (version == NULL)
    uvs__redis_fault_reply(fault, reply, "HELLO", NULL);
  else if (strtol(version, NULL, 10) < OLDEST_SERVER)
    uvs__redis_fault(fault,
                     UV_ENOTSUP,
                     "the server is too old: it has version %s, and 7.0 is "
                     "needed",
                     version);
}

static void on_selected(redisAsyncContext* context, void* reply, void* arg) {
  (void) arg;
  uvs__redis_expect(context, reply, REDIS_REPLY_STATUS, "SELECT", NULL);
}

static void greet(uvs_redis_t* node, uvs__redis_wire_t* wire) {
  const uvs_redis_options_t* options = &node->options;
  uvs__redis_number_t database =
      uvs__redis_number((uint64_t) options->database);
  uvs__redis_command_t command = {0};

  if (wire->fault->status != 0)
    return;

  uvs__redis_wire_open(wire, &node->loop, options);
  UVS__REDIS_WORDS(&command, "HELLO", "2");
  if (options->password != NULL)
    UVS__REDIS_WORDS(&command, "AUTH", options->username, options->password);
  uvs__redis_send(wire, &command, on_hello, wire->fault);

  if (options->database != 0) {
    UVS__REDIS_WORDS(&command, "SELECT", database.text);
    uvs__redis_send(wire, &command, on_selected, NULL);
  }
}

/* A server that is out of memory refuses even to find that the group exists,
 * and needs its consumers more than ever. If it does not, a read will say. */
static void on_joined(redisAsyncContext* context, void* answer, void* arg) {
  const uvs__redis_source_t* source = arg;
  const redisReply* reply = answer;

  if (uvs__redis_heard(context, reply) && reply->type != REDIS_REPLY_STATUS &&
      !uvs__redis_is_error(reply, "BUSYGROUP") &&
      !uvs__redis_is_error(reply, "OOM"))
    uvs__redis_fault_reply(
        &source->node->session.fault, reply, "XGROUP CREATE", source->name);
}

/* Not before the greeting is answered: after a failed HELLO or SELECT, this
 * would run as another user or in another database. */
static void join(uvs_redis_t* node) {
  for (size_t i = 0; i < node->options.stream_count; i++) {
    uvs__redis_source_t* source = &node->sources[i];
    uvs__redis_command_t command = {0};

    UVS__REDIS_WORDS(&command, "XGROUP", "CREATE", source->name);
    UVS__REDIS_WORDS(&command, node->options.group, "0", "MKSTREAM");
    uvs__redis_send(&node->session.main, &command, on_joined, source);
  }
  node->session.state = UVS__REDIS_JOINING;
}

static void dial(uv_timer_t* timer) {
  uvs_redis_t* node = timer->data;

  node->session.state = UVS__REDIS_GREETING;
  greet(node, &node->session.main);
  if (node->options.stream_count > 0)
    greet(node, &node->session.blocking);
}

void uvs__redis_session_start(uvs_redis_t* node) {
  uvs__redis_session_t* session = &node->session;

  session->main.fault = &session->fault;
  session->blocking.fault = &session->fault;
  session->backoff_ms = FIRST_BACKOFF_MS;
  uv_timer_init(&node->loop, &session->retry);
  session->retry.data = node;
  dial(&session->retry);
}

static void come_up(uvs_redis_t* node) {
  uvs__redis_session_t* session = &node->session;

  session->state = UVS__REDIS_UP;
  session->up_since = uv_now(&node->loop);
  uvs_meter_set(node->meters[UVS__REDIS_CONNECTED], 1);
  uvs__redis_renew(node, 0);

  if (session->outage.status != 0)
    UVS__REDIS_REPORT(node, UVS_REDIS_RECONNECTED, "connected");
  session->outage = (uvs__redis_fault_t){0};
  uvs_promise_settle(node->ready_promise, 0, NULL, NULL);
}

static bool all_answered(const uvs__redis_session_t* session) {
  return session->fault.status == 0 && session->main.unanswered == 0 &&
         session->blocking.unanswered == 0;
}

void uvs__redis_session_check(uvs_redis_t* node) {
  uvs__redis_session_t* session = &node->session;

  uvs__redis_wire_check(&session->main);
  uvs__redis_wire_check(&session->blocking);
  if (session->state == UVS__REDIS_GREETING && all_answered(session))
    join(node);
  if (session->state == UVS__REDIS_JOINING && all_answered(session))
    come_up(node);
}

static void hang_up(uvs_redis_t* node) {
  uvs__redis_wire_close(&node->session.main);
  uvs__redis_wire_close(&node->session.blocking);
  uvs__redis_outcomes_requeue(node);
  uvs__redis_adds_requeue(node);
  uvs_meter_set(node->meters[UVS__REDIS_CONNECTED], 0);
  node->intake.busy = false;
  node->session.state = UVS__REDIS_DOWN;
}

/* The clock's low digits keep many nodes from returning at one instant. */
static void dial_later(uvs__redis_session_t* session) {
  uint64_t half = session->backoff_ms / 2;

  uv_timer_start(&session->retry, dial, half + uv_hrtime() / 1000 % half, 0);
  session->backoff_ms *= 2;
  if (session->backoff_ms > LAST_BACKOFF_MS)
    session->backoff_ms = LAST_BACKOFF_MS;
}

void uvs__redis_session_recover(uvs_redis_t* node) {
  uvs__redis_session_t* session = &node->session;
  uvs__redis_fault_t fault = session->fault;
  bool refused = fault.status != UV_ENOTCONN;
  bool was_up = session->state == UVS__REDIS_UP;

  if (fault.status == 0)
    return;

  hang_up(node);
  session->fault.status = 0;
  if (was_up && uv_now(&node->loop) - session->up_since > LAST_BACKOFF_MS)
    session->backoff_ms = FIRST_BACKOFF_MS;
  dial_later(session);

  if (strcmp(fault.text, session->outage.text) != 0)
    UVS__REDIS_REPORT(node,
                      refused ? UVS_REDIS_REFUSED : UVS_REDIS_DISCONNECTED,
                      "%s; trying again",
                      fault.text);
  session->outage = fault;

  uvs__redis_fault_settle(&fault, node->ready_promise);
  uvs__redis_adds_expire(
      node, refused && !was_up ? UINT64_MAX : uv_now(&node->loop), &fault);
}

static const uvs__redis_fault_t* why_down(const uvs__redis_session_t* session) {
  static const uvs__redis_fault_t first_attempt = {
      UV_ENOTCONN, "the server has not answered yet"};

  return session->outage.status != 0 ? &session->outage : &first_attempt;
}

void uvs__redis_session_tick(uvs_redis_t* node) {
  /* The server looks at the timeouts of blocked reads only now and then. */
  static const uint64_t block_slack_ms = 1000;
  uvs__redis_session_t* session = &node->session;
  uint64_t timeout_ms = (uint64_t) node->options.timeout_ms;

  uvs__redis_wire_tick(&session->main, node->tick_ms, timeout_ms);
  uvs__redis_wire_tick(&session->blocking,
                       node->tick_ms,
                       timeout_ms + node->tick_ms + block_slack_ms);
  if (session->state != UVS__REDIS_UP)
    uvs__redis_adds_expire(node, uv_now(&node->loop), why_down(session));
}

void uvs__redis_session_end(uvs_redis_t* node) {
  hang_up(node);
  uv_close((uv_handle_t*) &node->session.retry, NULL);
}
