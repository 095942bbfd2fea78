#include "stress/world/stream.h"

#include <stdlib.h>

#include "stress/world/oracle.h"

static const char payload[] = "abcdefgh";

typedef struct {
  union uv_any_handle any;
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

  oracle_ended(target, status == 0, status);
  if (status != 0) {
    REQUIRE(status == UV_ECANCELED ? world.stopping : may_be_degraded(target));
    on_closed((uv_handle_t*) stream);
  } else {
    oracle_enter(target, false);
    WAIT_UNTIL(socket_try_read(socket_of(stream), &byte, 1) == 1);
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
  err = uvs_stream_move(&moving->any.stream, target->executor, on_moved);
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
    uv_close(&moving->any.handle, on_closed);
  target_release(target);
}

void stream_start(rng_t* rng) {
  moving_stream_t* moving = calloc(1, sizeof(*moving));
  uv_os_sock_t peer;

  REQUIRE(moving != NULL);
  busy = true;
  moving->rng = rng_split(rng);
  peer = open_movable_stream(fx.loop, &moving->any);
  socket_write(peer, payload, sizeof(payload));
  socket_close(peer);
  move_or_close(moving);
}

bool stream_busy(void) {
  return busy;
}
