/* Bad options are refused, and named, before anything is started. */
#include <string.h>

#include "support/rig.h"

#define REFUSED(change, complaint)                                    \
  do {                                                                \
    uvs_redis_stream_t streams[2] = {{.name = "a"}, {.name = "b"}};   \
    uvs_redis_options_t options = consumer(count_run);                \
    uvs_redis_t* node;                                                \
                                                                      \
    options.streams = streams;                                        \
    options.stream_count = 2;                                         \
    (change);                                                         \
    REQUIRE_EQ(uvs_redis_open(&node, fx.sched, &options), UV_EINVAL); \
    EXPECT_EVENT(complaint);                                          \
  } while (0)

TEST(bad_options_are_named) {
  char path[200] = {0};

  memset(path, 'x', sizeof(path) - 1);
  store_reserve();
  fixture_start((uvs_options_t){.threads = 1});

  REFUSED(options.host = NULL, "give a host and a port");
  REFUSED(options.path = store.socket, "not both");
  REFUSED(options.port = 0, "from 1 to 65535");
  REFUSED((options.host = NULL, options.port = 0, options.path = path), "long");
  REFUSED(options.port = 65536, "from 1 to 65535");
  REFUSED(options.host = "redis://:" SECRET "@db", "a URL goes in");
  REFUSED(options.username = "me", "needs a password");
  REFUSED(options.flags = 2, "unknown to this version");
  REFUSED(options.max_attempts = -1, "negative");
  REFUSED(options.reserved[15] = path, "unknown to this version");
  REFUSED(options.max_in_flight = (1 << 20) + 1, "max_in_flight");
  REFUSED(options.claim_idle_ms = 99, "claim_idle_ms");
  REFUSED(options.handler = NULL, "running jobs takes");
  REFUSED(options.stream_count = 257, "above 256");
  REFUSED(options.group = "", "running jobs takes");
  REFUSED(options.name = "", "name is empty");
  REFUSED(streams[1].name = NULL, "has no name");
  REFUSED(streams[1].name = "a", "twice");
  REFUSED(streams[1].priority = 3, "priority");
  REFUSED(streams[1].dead_letter = "b", "another stream");
  rig_finish(NULL);
}

static int no_credentials(uvs_redis_credentials_t* credentials, void* data) {
  (void) credentials;
  (void) data;
  return UV_EAGAIN;
}

#define HERE "redis://127.0.0.1"

static const struct {
  uvs_redis_server_t server;
  const char* complaint;
} bad_servers[] = {
    {{.url = ""}, "must begin with"},
    {{.url = "http://:" SECRET "@127.0.0.1"}, "must begin with"},
    {{.url = "redis://"}, "empty"},
    {{.url = "redis://:" SECRET "@"}, "empty"},
    {{.url = HERE ","}, "empty"},
    {{.url = "redis://me:" SECRET}, "port"},
    {{.url = HERE ":"}, "port"},
    {{.url = HERE ":0"}, "port"},
    {{.url = HERE ":65536"}, "port"},
    {{.url = "redis://::1"}, "port"},
    {{.url = "redis://[::1]1"}, "port"},
    {{.url = "redis://[::1"}, "without its ]"},
    {{.url = HERE "/-1"}, "database"},
    {{.url = HERE "/99999999999"}, "database"},
    {{.url = HERE "?password=" SECRET}, "query"},
    {{.url = HERE "?password=a@" SECRET, .credentials = no_credentials},
     "query"},
    {{.url = HERE "\n"}, "white space"},
    {{.url = "redis://:" SECRET "%@127.0.0.1"}, "bad escape"},
    {{.url = "redis://:" SECRET "%4@127.0.0.1"}, "bad escape"},
    {{.url = "redis://:" SECRET "%00@127.0.0.1"}, "bad escape"},
    {{.url = "redis://a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"}, "more than 16"},
    {{.url = "redis://:" SECRET "@127.0.0.1", .credentials = no_credentials},
     "give no username or password"},
    {{.url = HERE, .ca_file = "ca.pem"}, "need a rediss://"},
    {{.url = HERE, .flags = UVS_REDIS_TLS_NO_VERIFY}, "need a rediss://"},
    {{.url = HERE, .flags = UVS_REDIS_TLS, .tls_name = ""}, "tls_name"},
    {{.url = HERE, .flags = UVS_REDIS_TLS, .key_file = "key"}, "or neither"},
    {{.url = HERE, .flags = 4}, "unknown to this version"},
    {{.url = HERE, .reserved = {[15] = &store}}, "unknown to this version"},
    {{.url = HERE, .sentinel_password = SECRET}, "sentinel_primary"},
    {{.url = HERE, .sentinel_primary = "p", .sentinel_username = "me"},
     "needs a sentinel_password"},
};

static void expect_refusal(uvs_redis_options_t options,
                           uvs_redis_server_t server,
                           const char* complaint) {
  uvs_redis_t* node;

  options.on_event = producer().on_event;
  REQUIRE_EQ(uvs_redis_open_ex(&node, fx.sched, &options, &server), UV_EINVAL);
  EXPECT_EVENT(complaint);
}

TEST(bad_urls_and_servers_are_named) {
  fixture_start((uvs_options_t){.threads = 1});
  for (int i = 0; i < COUNT_OF(bad_servers); i++)
    expect_refusal((uvs_redis_options_t){.host = NULL},
                   bad_servers[i].server,
                   bad_servers[i].complaint);

  expect_refusal((uvs_redis_options_t){.port = 1},
                 (uvs_redis_server_t){.url = HERE},
                 "give no host, port or path");
  expect_refusal((uvs_redis_options_t){.database = 1},
                 (uvs_redis_server_t){.url = HERE "/2"},
                 "in both");
  expect_refusal((uvs_redis_options_t){.path = "unix://:" SECRET "@/socket"},
                 (uvs_redis_server_t){.url = NULL},
                 "not a URL");
  expect_refusal((uvs_redis_options_t){.path = "socket"},
                 (uvs_redis_server_t){.flags = UVS_REDIS_TLS},
                 "TLS needs a host");
  fixture_finish();
}

TEST(bindings_get_the_sizes) {
  REQUIRE_EQ(uvs_redis_field_size(), sizeof(uvs_redis_field_t));
  REQUIRE_EQ(uvs_redis_stream_size(), sizeof(uvs_redis_stream_t));
  REQUIRE_EQ(uvs_redis_options_size(), sizeof(uvs_redis_options_t));
  REQUIRE_EQ(uvs_redis_server_size(), sizeof(uvs_redis_server_t));
}
