/* libuv cannot hand a handle to another loop, so a move duplicates the
 * descriptor, closes the handle, and opens it again on the other side.
 *
 * The move's task is deferred on the target before the stream is touched, and
 * resumed once it has closed. So a target that is closing refuses the move
 * while the caller still has the stream, a full queue can neither refuse nor
 * evict it, and its `done` is a sure way back for errors. */

#include "base/alloc.h"
#include "executors/current.h"
#include "os/stream.h"
#include "os/uv_private.h"
#include "submit/submit.h"
#include "threads/threads.h"
#include "uvsched/stream.h"

typedef struct {
  uvs_task_t task;
  _Atomic(int) refs; /* the task's, and one while the stream is closing */
  uvs_executor_t* to;
  uv_stream_t* stream;
  uvs_move_cb cb;
  uvs__connection_t connection;
  bool arrived; /* the stream has the connection again */
  int status;
} move_t;

static void release_move(move_t* move) {
  /* Pairs with itself: the last to let go sees what the other wrote. */
  if (atomic_fetch_sub_explicit(&move->refs, 1, memory_order_acq_rel) > 1)
    return;

  if (!move->arrived) {
    uintptr_t outer = uvs__function_swap((uintptr_t) move->cb);

    uvs__connection_close(&move->connection);
    move->cb(move->stream, move->status);
    uvs__function_swap(outer);
  }
  uvs__free(move);
}

static void on_stream_closed(uv_handle_t* stream) {
  move_t* move = *uvs__uv_stream_room((uv_stream_t*) stream);

  /* Fails only if the task waits no more, and then its `done` tells why. */
  (void) uvs_reschedule(&move->task, 0);
  release_move(move);
}

static void close_stream(move_t* move) {
  /* Relaxed: the task's reference keeps the count above zero. */
  atomic_fetch_add_explicit(&move->refs, 1, memory_order_relaxed);
  /* The callbacks of finished writes still need `data`. */
  *uvs__uv_stream_room(move->stream) = move;
  uv_close((uv_handle_t*) move->stream, on_stream_closed);
}

static int arrive(uvs_task_t* task) {
  move_t* move = UVS__CONTAINER_OF(task, move_t, task);
  uv_loop_t* loop;

  /* After a failed open, outlast the close, so that `done` has the last
   * reference and reports on the old loop. Pairs with release_move(). */
  if (move->status != 0)
    return atomic_load_explicit(&move->refs, memory_order_acquire) > 1
               ? UVS_YIELD
               : move->status;

  loop = uvs__executor_loop(move->to);
  if (loop == NULL)
    return UV_ESRCH;

  move->status = uvs__connection_restore(&move->connection, move->stream, loop);
  if (move->status != 0) {
    close_stream(move);
    return UVS_YIELD;
  }

  move->arrived = true;
  uvs__function_swap((uintptr_t) move->cb);
  move->cb(move->stream, 0);
  return 0;
}

static void on_done(uvs_task_t* task, int status) {
  move_t* move = UVS__CONTAINER_OF(task, move_t, task);

  move->status = status;
  release_move(move);
}

static int check_movable(uv_stream_t* stream) {
  const uvs__thread_t* thread = uvs__thread_self();

  if (stream->type != UV_TCP && stream->type != UV_NAMED_PIPE)
    return UV_EINVAL;
  if (thread != NULL &&
      (thread->slot.loop == NULL || stream->loop != &thread->slot.loop->uv))
    return UV_EINVAL;
  if (uv_is_closing((uv_handle_t*) stream))
    return UV_EINVAL;
  if (!uvs__stream_connected(stream))
    return UV_ENOTCONN;
  if (uv_stream_get_write_queue_size(stream) > 0)
    return UV_EBUSY;
  if (stream->type == UV_NAMED_PIPE &&
      uv_pipe_pending_count((uv_pipe_t*) stream) > 0)
    return UV_EBUSY;
  return 0;
}

static int defer_move(move_t* move) {
  uvs_executor_t* reply;
  int err = uvs__reply_executor_acquire(&reply, move->stream->loop);

  if (err != 0)
    return err;

  move->task.reply_to = reply;
  err = uvs__defer(move->to, &move->task, arrive, on_done, UVS_FOREVER, 0);
  uvs__reply_executor_release(reply);
  return err;
}

int uvs_stream_move(uv_stream_t* stream, uvs_executor_t* to, uvs_move_cb cb) {
  move_t* move;
  int err;

  if (stream == NULL || to == NULL || cb == NULL ||
      !(to->traits & UVS__EXECUTOR_HAS_LOOP))
    return UV_EINVAL;

  err = check_movable(stream);
  if (err != 0)
    return err;

  move = uvs__malloc(sizeof(*move));
  if (move == NULL)
    return UV_ENOMEM;

  *move = (move_t){.task = {.label = "uvs_stream_move"},
                   .refs = 1,
                   .to = to,
                   .stream = stream,
                   .cb = cb};
  err = uvs__connection_save(&move->connection, stream);
  if (err != 0)
    goto fail_save;
  err = defer_move(move);
  if (err != 0)
    goto fail_defer;

  uvs__stream_stop_polling(stream);
  close_stream(move);
  return 0;

fail_defer:
  uvs__connection_close(&move->connection);
fail_save:
  uvs__free(move);
  return err;
}
