#include "redis/client/sentinel.h"

/* From [host, port]. */
static bool read_address(uvs__redis_address_t* address,
                         const redisReply* reply) {
  const redisReply* host;
  int32_t port;

  if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2 ||
      reply->element[0]->type != REDIS_REPLY_STRING ||
      reply->element[1]->type != REDIS_REPLY_STRING)
    return false;

  host = reply->element[0];
  port = uvs__redis_parse_number(
      reply->element[1]->str, reply->element[1]->len, UINT16_MAX);
  return port > 0 &&
         uvs__redis_address_set(address, host->str, host->len, (uint16_t) port);
}

static void on_answer(uvs__redis_connection_t* connection,
                      const redisReply* reply,
                      void* arg) {
  uvs__redis_sentinel_t* sentinel = arg;

  /* Another Sentinel may know it, so this is no refusal. */
  if (reply->type == REDIS_REPLY_NIL)
    uvs__redis_error_set(&connection->error,
                         UV_ENOTCONN,
                         "this Sentinel knows no primary called \"%.200s\"",
                         sentinel->name);
  else if (!read_address(&sentinel->primary, reply))
    uvs__redis_reject(connection, reply, "SENTINEL", sentinel->name);
}

void uvs__redis_sentinel_ask(uvs__redis_sentinel_t* sentinel,
                             const uvs__redis_network_t* network,
                             const uvs__redis_login_t* login,
                             const uvs__redis_address_t* address,
                             const char* name) {
  uvs__redis_command_t command = {0};

  if (sentinel->connection.network == NULL)
    uvs__redis_connection_open(&sentinel->connection, network, login, address);

  sentinel->name = name;
  UVS__REDIS_WORDS(&command, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", name);
  uvs__redis_send(&sentinel->connection, &command, on_answer, sentinel);
}

void uvs__redis_sentinel_close(uvs__redis_sentinel_t* sentinel) {
  uvs__redis_connection_close(&sentinel->connection);
  sentinel->primary = (uvs__redis_address_t){.port = 0};
}
