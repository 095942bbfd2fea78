/* libuv cannot hand a handle to another loop, so a move duplicates the
 * descriptor, closes the handle, and opens it again on the other side.
 *
 * The move's task is a timer on the target, set for never before the stream is
 * touched and brought forward once it has closed. So a target that is closing
 * refuses the move while the caller still has the stream, a full queue can
 * neither refuse nor evict it, and its `done` is a reserved way back for
 * errors.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/list.h"
#include "exec/executor.h"
#include "exec/home.h"
#include "os/poller.h"
#include "os/thread.h"
#include "uvsched/executor.h"
#include "uvsched/stream.h"

typedef struct {
  uvs_task_t task;
  uv_idle_t marker; /* see close_stream() */
  atomic_int holds; /* the task's, and one while the stream is closing */
  uvs_executor_t* to;
  uv_stream_t* stream;
  uvs_move_cb cb;
  int fd; /* the duplicate; -1 once the stream has it */
  int status;
  uv_handle_type type;
  int ipc;
  int referenced;
} move_t;

static void release(move_t* move) {
  /* Pairs with itself: the last to let go sees what the other wrote. */
  if (atomic_fetch_sub_explicit(&move->holds, 1, memory_order_acq_rel) > 1)
    return;

  if (move->fd != -1) {
    uvs__close_nocancel(move->fd);
    move->cb(move->stream, move->status);
  }
  uvs__free(move);
}

static void on_stream_closed(uv_handle_t* marker) {
  move_t* move = UVS__CONTAINER_OF(marker, move_t, marker);

  /* Fails only if the timer waits no more, and then its `done` tells why. */
  (void) uvs_reschedule(&move->task, 0);
  release(move);
}

static void close_marker(move_t* move, uv_loop_t* loop, uv_close_cb cb) {
  (void) uv_idle_init(loop, &move->marker);
  uv_close((uv_handle_t*) &move->marker, cb);
}

static void on_same_pass(uv_handle_t* marker) {
  move_t* move = UVS__CONTAINER_OF(marker, move_t, marker);

  close_marker(move, marker->loop, on_stream_closed);
}

/* The stream's own close callback could find the move only through `data`,
 * which the callbacks of finished writes still need. A marker closes beside it
 * instead, and once more, as libuv promises no order within a pass. */
static void close_stream(move_t* move) {
  /* Relaxed: the task's hold keeps the count above zero. */
  atomic_fetch_add_explicit(&move->holds, 1, memory_order_relaxed);
  uv_close((uv_handle_t*) move->stream, NULL);
  close_marker(move, move->stream->loop, on_same_pass);
}

static int open_stream(const move_t* move, uv_loop_t* loop) {
  if (move->type == UV_TCP) {
    (void) uv_tcp_init(loop, (uv_tcp_t*) move->stream);
    return uv_tcp_open((uv_tcp_t*) move->stream, move->fd);
  }

  (void) uv_pipe_init(loop, (uv_pipe_t*) move->stream, move->ipc);
  return uv_pipe_open((uv_pipe_t*) move->stream, move->fd);
}

static int arrive(uvs_task_t* task) {
  move_t* move = UVS__CONTAINER_OF(task, move_t, task);

  /* After a failed open, outlast the close, so that `done` has the last hold
   * and reports on the old loop. Pairs with release(). */
  if (move->status != 0)
    return atomic_load_explicit(&move->holds, memory_order_acquire) > 1
               ? UVS_YIELD
               : move->status;

  move->status = open_stream(move, uvs__executor_loop(move->to));
  if (move->status != 0) {
    close_stream(move);
    return UVS_YIELD;
  }

  if (!move->referenced)
    uv_unref((uv_handle_t*) move->stream);
  move->fd = -1;
  move->cb(move->stream, 0);
  return 0;
}

static void on_done(uvs_task_t* task, int status) {
  move_t* move = UVS__CONTAINER_OF(task, move_t, task);

  move->status = status;
  release(move);
}

static int check_movable(uv_stream_t* stream, int* fd) {
  struct sockaddr_storage peer;
  socklen_t size = sizeof(peer);

  if (stream->type != UV_TCP && stream->type != UV_NAMED_PIPE)
    return UV_EINVAL;
  if (uvs_current_thread() != -1 && stream->loop != uvs_current_loop())
    return UV_EINVAL;
  if (uv_is_closing((uv_handle_t*) stream))
    return UV_EINVAL;
  if (uv_fileno((uv_handle_t*) stream, fd) != 0)
    return UV_ENOTCONN;
  if (getpeername(*fd, (struct sockaddr*) &peer, &size) != 0 &&
      errno != ENOTSOCK)
    return UV_ENOTCONN;
  if (uv_stream_get_write_queue_size(stream) > 0)
    return UV_EBUSY;
  if (stream->type == UV_NAMED_PIPE &&
      uv_pipe_pending_count((uv_pipe_t*) stream) > 0)
    return UV_EBUSY;
  return 0;
}

int uvs_stream_move(uv_stream_t* stream, uvs_executor_t* to, uvs_move_cb cb) {
  move_t* move;
  int fd;
  int err;

  if (stream == NULL || to == NULL || cb == NULL || !uvs__executor_has_loop(to))
    return UV_EINVAL;

  err = check_movable(stream, &fd);
  if (err != 0)
    return err;

  move = uvs__malloc(sizeof(*move));
  if (move == NULL)
    return UV_ENOMEM;

  *move = (move_t){
      .task = {.label = "uvs_stream_move"},
      .holds = 1,
      .to = to,
      .stream = stream,
      .cb = cb,
      .type = stream->type,
      .ipc = stream->type == UV_NAMED_PIPE && ((uv_pipe_t*) stream)->ipc,
      .referenced = uv_has_ref((uv_handle_t*) stream),
  };

  /* libuv never closes the three standard descriptors. */
  move->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (move->fd == -1) {
    err = uv_translate_sys_error(errno);
    goto fail_dup;
  }

  err = uvs__home_acquire(stream->loop, &move->task.reply_to);
  if (err != 0)
    goto fail_home;

  err = uvs_schedule(to, &move->task, arrive, on_done, UVS_FOREVER);
  uvs__home_release(move->task.reply_to);
  if (err != 0)
    goto fail_home;

  uvs__poller_forget(stream->loop, fd);
  close_stream(move);
  return 0;

fail_home:
  uvs__close_nocancel(move->fd);
fail_dup:
  uvs__free(move);
  return err;
}
