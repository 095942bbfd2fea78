#include "stress/world/courier.h"

#include <stdlib.h>
#include <unistd.h>

#include "stress/world/oracle.h"

static const char route[] = "abcdefgh";

typedef struct {
  uv_pipe_t pipe;
  dice_t dice;
  site_t* bound_for;
  size_t moves;
} courier_t;

static atomic_bool busy;

static void on_closed(uv_handle_t* handle) {
  free(handle);
  busy = false;
}

static void move_on(courier_t* courier);

static void on_moved(uv_stream_t* stream, int status) {
  courier_t* courier = (courier_t*) stream;
  site_t* site = courier->bound_for;
  char byte;
  int fd;

  oracle_ended(site, status == 0, status);
  if (status != 0) {
    REQUIRE(status == UV_ECANCELED ? world.stopping : may_be_degraded(site));
    on_closed((uv_handle_t*) stream);
  } else {
    oracle_enter(site, false);
    REQUIRE_OK(uv_fileno((uv_handle_t*) stream, &fd));
    REQUIRE_EQ(read(fd, &byte, 1), 1);
    REQUIRE_EQ(byte, route[courier->moves++]);
    oracle_leave(site);
    move_on(courier);
  }
  oracle_finished();
}

static int move_to(courier_t* courier, site_t* site) {
  const site_t* from = courier->bound_for;
  int err;

  courier->bound_for = site;
  oracle_attempt();
  err =
      uvs_stream_move((uv_stream_t*) &courier->pipe, site->executor, on_moved);
  if (err == 0)
    oracle_accepted(site, true);
  else
    oracle_refused(site, from, true, err);
  return err;
}

static void move_on(courier_t* courier) {
  site_t* site = site_pick(&courier->dice);

  while (site->kind < SHARED_KINDS) {
    site_leave(site);
    site = site_pick(&courier->dice);
  }

  if (courier->moves == sizeof(route) || move_to(courier, site) != 0)
    uv_close((uv_handle_t*) &courier->pipe, on_closed);
  site_leave(site);
}

void courier_start(dice_t* dice) {
  courier_t* courier = calloc(1, sizeof(*courier));
  uv_os_sock_t ends[2];

  REQUIRE(courier != NULL);
  busy = true;
  courier->dice = new_dice(dice);
  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  REQUIRE_EQ(write(ends[1], route, sizeof(route)), sizeof(route));
  REQUIRE_OK(close(ends[1]));
  REQUIRE_OK(uv_pipe_init(fx.loop, &courier->pipe, 0));
  REQUIRE_OK(uv_pipe_open(&courier->pipe, ends[0]));
  move_on(courier);
}

bool courier_busy(void) {
  return busy;
}
