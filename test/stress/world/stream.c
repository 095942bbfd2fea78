#include "stress/world/stream.h"

#include <stdlib.h>
#include <unistd.h>

#include "stress/world/oracle.h"

static const char payload[] = "abcdefgh";

typedef struct {
  uv_pipe_t pipe;
  rng_t rng;
  target_t* destination;
  size_t moves;
} moving_stream_t;

static atomic_bool busy;

static void on_closed(uv_handle_t* handle) {
  free(handle);
  busy = false;
}

static void move_or_close(moving_stream_t* moving);

static void on_moved(uv_stream_t* stream, int status) {
  moving_stream_t* moving = (moving_stream_t*) stream;
  target_t* target = moving->destination;
  char byte;
  int fd;

  oracle_ended(target, status == 0, status);
  if (status != 0) {
    REQUIRE(status == UV_ECANCELED ? world.stopping : may_be_degraded(target));
    on_closed((uv_handle_t*) stream);
  } else {
    oracle_enter(target, false);
    REQUIRE_OK(uv_fileno((uv_handle_t*) stream, &fd));
    REQUIRE_EQ(read(fd, &byte, 1), 1);
    REQUIRE_EQ(byte, payload[moving->moves++]);
    oracle_leave(target);
    move_or_close(moving);
  }
  oracle_finished();
}

static int move_to(moving_stream_t* moving, target_t* target) {
  const target_t* from = moving->destination;
  int err;

  moving->destination = target;
  oracle_attempt();
  err =
      uvs_stream_move((uv_stream_t*) &moving->pipe, target->executor, on_moved);
  if (err == 0)
    oracle_accepted(target, true);
  else
    oracle_refused(target, from, true, err);
  return err;
}

static void move_or_close(moving_stream_t* moving) {
  target_t* target = target_pick(&moving->rng);

  while (target->kind < SHARED_KINDS) {
    target_release(target);
    target = target_pick(&moving->rng);
  }

  if (moving->moves == sizeof(payload) || move_to(moving, target) != 0)
    uv_close((uv_handle_t*) &moving->pipe, on_closed);
  target_release(target);
}

void stream_start(rng_t* rng) {
  moving_stream_t* moving = calloc(1, sizeof(*moving));
  uv_os_sock_t ends[2];

  REQUIRE(moving != NULL);
  busy = true;
  moving->rng = rng_split(rng);
  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  REQUIRE_EQ(write(ends[1], payload, sizeof(payload)), sizeof(payload));
  REQUIRE_OK(close(ends[1]));
  REQUIRE_OK(uv_pipe_init(fx.loop, &moving->pipe, 0));
  REQUIRE_OK(uv_pipe_open(&moving->pipe, ends[0]));
  move_or_close(moving);
}

bool stream_busy(void) {
  return busy;
}
