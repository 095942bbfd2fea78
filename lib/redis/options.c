#include "redis/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

enum { MOST_IN_FLIGHT = 1 << 20, LEAST_IDLE_MS = 100 };

static const char dead_suffix[] = ":dead";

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

static const char* server_problem(const uvs_redis_options_t* options) {
  struct sockaddr_un address;

  if (options->path == NULL) {
    if (is_blank(options->host) || options->port < 1 || options->port > 65535)
      return "give a host and a port from 1 to 65535, or else a path";
  } else if (options->host != NULL || options->port != 0) {
    return "give a host and a port, or a path, but not both";
  } else if (is_blank(options->path) ||
             strlen(options->path) >= sizeof(address.sun_path)) {
    return "path is empty, or too long for a Unix socket";
  }

  if (options->username != NULL && options->password == NULL)
    return "username needs a password";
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

const char* uvs__redis_options_problem(const uvs_redis_options_t* options) {
  const char* problem = server_problem(options);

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

/* With no `memory`, it only measures. */
typedef struct {
  char* memory;
  size_t used;
} arena_t;

static const char* keep(arena_t* arena, const char* text, const char* suffix) {
  char* copy = arena->memory != NULL ? arena->memory + arena->used : NULL;

  if (text == NULL)
    return NULL;

  if (copy != NULL)
    stpcpy(stpcpy(copy, text), suffix);
  arena->used += strlen(text) + strlen(suffix) + 1;
  return copy;
}

static void keep_strings(uvs_redis_t* node,
                         const uvs_redis_options_t* given,
                         arena_t* arena) {
  uvs_redis_options_t* options = &node->options;

  options->host = keep(arena, given->host, "");
  options->path = keep(arena, given->path, "");
  options->username =
      keep(arena, given->username != NULL ? given->username : "default", "");
  options->password = keep(arena, given->password, "");
  options->group = keep(arena, given->group, "");
  options->name =
      keep(arena, given->name != NULL ? given->name : given->group, "");

  for (size_t i = 0; i < given->stream_count; i++) {
    const uvs_redis_stream_t* stream = &given->streams[i];

    node->sources[i] = (uvs__redis_source_t){
        .node = node,
        .name = keep(arena, stream->name, ""),
        .dead_letter = stream->dead_letter != NULL
                           ? keep(arena, stream->dead_letter, "")
                           : keep(arena, stream->name, dead_suffix),
        .priority = stream->priority};
  }
}

static void default_to(int32_t* option, int32_t value) {
  if (*option == 0)
    *option = value;
}

int uvs__redis_options_copy(uvs_redis_t* node,
                            const uvs_redis_options_t* options) {
  arena_t arena = {0};

  node->options = *options;
  node->options.streams = NULL;
  default_to(&node->options.timeout_ms, 10000);
  default_to(&node->options.max_adds, 65536);
  default_to(&node->options.add_timeout_ms, 30000);
  default_to(&node->options.max_in_flight, 64);
  default_to(&node->options.claim_idle_ms, 30000);
  default_to(&node->options.retry_delay_ms, 1000);
  default_to(&node->options.max_attempts, 5);

  keep_strings(node, options, &arena);
  node->strings = malloc(arena.used);
  if (node->strings == NULL)
    return UV_ENOMEM;

  keep_strings(node, options, &(arena_t){.memory = node->strings});
  return 0;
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
