#include "redis/options.h"

#include <string.h>
#include <sys/un.h>

#include "redis/client/address.h"
#include "redis/stream.h"
#include "uvsched/task.h"

enum { MOST_IN_FLIGHT = 1 << 20, LEAST_IDLE_MS = 100 };

static bool is_blank(const char* text) {
  return text == NULL || *text == '\0';
}

static bool is_zero(void* const* words, size_t size) {
  for (size_t i = 0; i < size / sizeof(*words); i++) {
    if (words[i] != NULL)
      return false;
  }
  return true;
}

/* Events show the host or the path, so neither may be a URL with a password. */
static const char* address_problem(const uvs_redis_options_t* options,
                                   const char* url) {
  struct sockaddr_un address;

  if (url != NULL) {
    if (options->host != NULL || options->port != 0 || options->path != NULL)
      return "with a url, give no host, port or path";
  } else if (options->path == NULL) {
    if (is_blank(options->host) || options->port < 1 || options->port > 65535)
      return "give a host and a port from 1 to 65535, or else a path or a url";
    if (strpbrk(options->host, "@/") != NULL ||
        strlen(options->host) >= UVS__REDIS_HOST_SIZE)
      return "host is no name or address; a URL goes in the option url";
  } else if (options->host != NULL || options->port != 0) {
    return "give a host and a port, or a path, but not both";
  } else if (is_blank(options->path) ||
             strlen(options->path) >= sizeof(address.sun_path)) {
    return "path is empty, or too long for a Unix socket";
  } else if (strstr(options->path, "://") != NULL) {
    return "path must be that of a Unix socket, not a URL";
  }
  return NULL;
}

static const char* server_problem(const uvs_redis_server_t* server) {
  uint32_t known = UVS_REDIS_TLS | UVS_REDIS_TLS_NO_VERIFY;

  if (!is_zero(server->reserved, sizeof(server->reserved)) ||
      (server->flags & ~known) != 0)
    return "a flag or a reserved field is unknown to this version";
  if ((server->cert_file == NULL) != (server->key_file == NULL))
    return "give both cert_file and key_file, or neither";
  /* OpenSSL would take it to mean that any name will do. */
  if (server->tls_name != NULL && is_blank(server->tls_name))
    return "tls_name is empty";
  if (server->sentinel_username != NULL && server->sentinel_password == NULL)
    return "sentinel_username needs a sentinel_password";
  if ((server->sentinel_primary != NULL || server->sentinel_password != NULL) &&
      is_blank(server->sentinel_primary))
    return "Sentinels need the name of a primary, in sentinel_primary";
  return NULL;
}

static const char* stream_problem(const uvs_redis_stream_t* streams,
                                  size_t index) {
  const uvs_redis_stream_t* stream = &streams[index];

  if (is_blank(stream->name))
    return "a stream has no name";
  if (stream->priority < UVS_PRIORITY_LOW ||
      stream->priority > UVS_PRIORITY_CRITICAL)
    return "a stream has an unknown priority";
  if (!is_zero(stream->reserved, sizeof(stream->reserved)))
    return "a stream's reserved fields must be zero";
  if (stream->dead_letter != NULL &&
      (is_blank(stream->dead_letter) ||
       strcmp(stream->dead_letter, stream->name) == 0))
    return "dead_letter must name another stream";

  for (size_t i = 0; i < index; i++) {
    if (strcmp(streams[i].name, stream->name) == 0)
      return "a stream is given twice";
  }
  return NULL;
}

static const char* consumer_problem(const uvs_redis_options_t* options) {
  const char* problem = NULL;

  if (options->stream_count == 0 && options->streams == NULL &&
      options->handler == NULL)
    return NULL;

  if (options->stream_count == 0 || options->streams == NULL ||
      is_blank(options->group) || options->executor == NULL ||
      options->handler == NULL)
    return "running jobs takes streams, stream_count, group, executor and "
           "handler";
  if (options->stream_count > UVS__REDIS_MAX_STREAMS)
    return "stream_count is above 256";
  if (options->name != NULL && is_blank(options->name))
    return "name is empty";

  for (size_t i = 0; i < options->stream_count && problem == NULL; i++)
    problem = stream_problem(options->streams, i);
  return problem;
}

const char* uvs__redis_options_problem(const uvs_redis_options_t* options,
                                       const uvs_redis_server_t* server) {
  const char* problem = address_problem(options, server->url);

  if (problem == NULL)
    problem = server_problem(server);
  if (problem != NULL)
    return problem;
  if (!is_zero(options->reserved, sizeof(options->reserved)) ||
      (options->flags & ~(uint32_t) UVS_REDIS_DELETE) != 0)
    return "a flag or a reserved field is unknown to this version";
  if (options->database < 0 || options->timeout_ms < 0 ||
      options->max_adds < 0 || options->add_timeout_ms < 0 ||
      options->retry_delay_ms < 0 || options->max_attempts < 0)
    return "database, a time or a limit is negative";
  if (options->max_in_flight < 0 || options->max_in_flight > MOST_IN_FLIGHT)
    return "max_in_flight is not from 1 to 1048576";
  if (options->claim_idle_ms != 0 && options->claim_idle_ms < LEAST_IDLE_MS)
    return "claim_idle_ms is below 100";
  return consumer_problem(options);
}

size_t uvs_redis_field_size(void) {
  return sizeof(uvs_redis_field_t);
}

size_t uvs_redis_stream_size(void) {
  return sizeof(uvs_redis_stream_t);
}

size_t uvs_redis_options_size(void) {
  return sizeof(uvs_redis_options_t);
}

size_t uvs_redis_server_size(void) {
  return sizeof(uvs_redis_server_t);
}
