#include "redis/config.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "redis/node.h"
#include "redis/pending.h"

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379, LONGEST_TICK_MS = 250 };

/* With no `memory`, it only measures. */
typedef struct {
  char* memory;
  size_t used;
} arena_t;

static char* keep(arena_t* arena, const char* text, const char* suffix) {
  char* copy = arena->memory != NULL ? arena->memory + arena->used : NULL;

  if (text == NULL)
    return NULL;

  if (copy != NULL)
    stpcpy(stpcpy(copy, text), suffix);
  arena->used += strlen(text) + strlen(suffix) + 1;
  return copy;
}

static void keep_options(uvs_redis_t* node,
                         const uvs_redis_options_t* given,
                         arena_t* arena) {
  uvs_redis_options_t* options = &node->config.options;

  *options = *given;
  options->streams = NULL;
  options->host = keep(arena, given->host, "");
  options->path = keep(arena, given->path, "");
  options->username = keep(arena, given->username, "");
  options->password = keep(arena, given->password, "");
  options->group = keep(arena, given->group, "");
  options->name =
      keep(arena, given->name != NULL ? given->name : given->group, "");

  for (size_t i = 0; i < given->stream_count; i++) {
    const uvs_redis_stream_t* stream = &given->streams[i];

    node->streams[i] = (uvs__redis_stream_t){
        .node = node,
        .name = keep(arena, stream->name, ""),
        .dead_letter = stream->dead_letter != NULL
                           ? keep(arena, stream->dead_letter, "")
                           : keep(arena, stream->name, ":dead"),
        .priority = stream->priority};
  }
}

/* Returns the copy of the URL, which parsing will change. */
static char* keep_server(uvs_redis_server_t* server,
                         const uvs_redis_server_t* given,
                         arena_t* arena) {
  *server = *given;
  server->url = NULL;
  server->tls_name = keep(arena, given->tls_name, "");
  server->ca_file = keep(arena, given->ca_file, "");
  server->cert_file = keep(arena, given->cert_file, "");
  server->key_file = keep(arena, given->key_file, "");
  server->sentinel_primary = keep(arena, given->sentinel_primary, "");
  server->sentinel_username = keep(arena, given->sentinel_username, "");
  server->sentinel_password = keep(arena, given->sentinel_password, "");
  return keep(arena, given->url, "");
}

static void default_to(int32_t* option, int32_t value) {
  if (*option == 0)
    *option = value;
}

static void apply_defaults(uvs__redis_config_t* config) {
  default_to(&config->options.timeout_ms, 10000);
  default_to(&config->options.max_adds, 65536);
  default_to(&config->options.add_timeout_ms, 30000);
  default_to(&config->options.max_in_flight, 64);
  default_to(&config->options.claim_idle_ms, 30000);
  default_to(&config->options.retry_delay_ms, 1000);
  default_to(&config->options.max_attempts, 5);

  config->renewal_ms = (uint64_t) config->options.claim_idle_ms / 4;
  config->tick_ms = config->renewal_ms < LONGEST_TICK_MS ? config->renewal_ms
                                                         : LONGEST_TICK_MS;
}

static const char* set_hosts(uvs__redis_config_t* config, char* text) {
  const uvs_redis_options_t* options = &config->options;
  const uvs_redis_server_t* server = &config->server;
  const char* host = options->path != NULL ? options->path : options->host;
  bool tls_flag = (server->flags & UVS_REDIS_TLS) != 0;
  uvs__redis_url_t* url = &config->url;

  if (text != NULL) {
    const char* problem = uvs__redis_url_parse(
        url,
        text,
        server->sentinel_primary != NULL ? SENTINEL_PORT : REDIS_PORT);

    if (problem != NULL)
      return problem;
  } else {
    uvs__redis_address_set(
        url->hosts, host, strlen(host), (uint16_t) options->port);
    url->host_count = 1;
  }

  url->tls = url->tls || tls_flag;
  if (url->tls && options->path != NULL)
    return "TLS needs a host, not a path";
  if (!url->tls && (server->flags != 0 || server->tls_name != NULL ||
                    server->ca_file != NULL || server->cert_file != NULL))
    return "options for TLS need a rediss:// url, or the flag UVS_REDIS_TLS";
  return NULL;
}

static const char* set_logins(uvs__redis_config_t* config) {
  const uvs_redis_options_t* options = &config->options;
  const uvs_redis_server_t* server = &config->server;
  const uvs__redis_url_t* url = &config->url;
  uvs__redis_login_t* login = &config->login;

  if ((url->username != NULL && options->username != NULL) ||
      (url->password != NULL && options->password != NULL) ||
      (url->database != 0 && options->database != 0))
    return "a username, password or database is in both the url and the "
           "options";

  *login = (uvs__redis_login_t){
      .username = url->username != NULL ? url->username : options->username,
      .password = url->password != NULL ? url->password : options->password,
      .credentials = server->credentials,
      .data = options->data,
      .database = url->database != 0 ? url->database : options->database,
      .needs_primary = server->sentinel_primary != NULL};
  config->sentinel_login =
      (uvs__redis_login_t){.username = server->sentinel_username,
                           .password = server->sentinel_password};

  if (login->credentials != NULL &&
      (login->username != NULL || login->password != NULL))
    return "with the credentials callback, give no username or password";
  if (login->username != NULL && login->password == NULL)
    return "username needs a password";
  return NULL;
}

/* Never shared, not even by containers with one host name and process id: a
 * node deletes its consumers when it leaves. */
static int name_consumers(uvs__redis_config_t* config) {
  char host[UV_MAXHOSTNAMESIZE];
  size_t size = sizeof(host);
  uint64_t salt = 0;
  int err = uv_os_gethostname(host, &size);

  if (err == 0)
    err = uv_random(NULL, NULL, &salt, sizeof(salt), 0, NULL);
  if (err != 0)
    return err;

  snprintf(config->consumer,
           sizeof(config->consumer),
           "%s:%d:%016" PRIx64,
           host,
           (int) uv_os_getpid(),
           salt);
  stpcpy(stpcpy(config->unconfirmed_consumer, config->consumer),
         UVS__REDIS_UNCONFIRMED_SUFFIX);
  return 0;
}

int uvs__redis_configure(uvs_redis_t* node,
                         const uvs_redis_options_t* options,
                         const uvs_redis_server_t* server,
                         const char** problem) {
  uvs__redis_config_t* config = &node->config;
  arena_t arena = {.memory = NULL};

  keep_options(node, options, &arena);
  keep_server(&config->server, server, &arena);
  config->strings = uvs_malloc(arena.used);
  if (config->strings == NULL)
    return UV_ENOMEM;

  arena = (arena_t){.memory = config->strings};
  keep_options(node, options, &arena);
  apply_defaults(config);
  *problem = set_hosts(config, keep_server(&config->server, server, &arena));
  if (*problem == NULL)
    *problem = set_logins(config);
  return *problem != NULL ? UV_EINVAL : name_consumers(config);
}
