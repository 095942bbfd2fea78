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

TEST(bindings_get_the_sizes) {
  REQUIRE_EQ(uvs_redis_field_size(), sizeof(uvs_redis_field_t));
  REQUIRE_EQ(uvs_redis_stream_size(), sizeof(uvs_redis_stream_t));
  REQUIRE_EQ(uvs_redis_options_size(), sizeof(uvs_redis_options_t));
}
