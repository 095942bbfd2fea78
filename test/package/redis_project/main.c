/* A user's program. It needs no server: hiredis must say that there is none. */
#include <uvsched.h>
#include <uvsched/redis.h>

int main(void) {
  uvs_options_t options = {.flags = UVS_OWN_HOST};
  uvs_redis_options_t server = {.path = "/dev/null/socket"};
  uvs_sched_t* sched;
  uvs_redis_t* node;
  uvs_future_t* closed;

  if (uvs_sched_create(&sched, &options) != 0 ||
      uvs_redis_open(&node, sched, &server) != 0)
    return 1;

  uvs_future_wait(uvs_redis_ready(node), UVS_FOREVER);
  if (uvs_future_status(uvs_redis_ready(node)) != UV_ENOTCONN ||
      uvs_redis_close(&closed, node, 0) != 0)
    return 1;

  uvs_future_wait(closed, UVS_FOREVER);
  uvs_future_release(closed);
  return uvs_sched_destroy(sched, UVS_FOREVER) != 0;
}
