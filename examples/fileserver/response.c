#include "response.h"

#include <stdlib.h>
#include <string.h>

enum {
  PIECE_MAX = 256 * 1024,
  COMPRESSED_FILE_MAX = 256 * 1024 * 1024 /* larger ones go out as they are */
};

static void read_piece(response_t* response);

static void finish(response_t* response, int status) {
  file_close(&response->file);
  free(response->piece.base);
  free(response->job.output.base);
  response->cb(response->stream, status);
}

static void on_written(uv_write_t* write, int status) {
  response_t* response = write->data;

  if (status == 0 && response->head.status == HTTP_STATUS_OK &&
      !response->head_only && response->file.unread > 0)
    read_piece(response);
  else
    finish(response, status);
}

static void write_out(response_t* response, const uv_buf_t* bufs, unsigned n) {
  int err;

  response->write.data = response;
  err = uv_write(&response->write, response->stream, bufs, n, on_written);
  if (err != 0)
    finish(response, err);
}

/* The head, and with it as much of the body as is at hand. */
static void send_head(response_t* response,
                      int status,
                      uint64_t length,
                      uv_buf_t body) {
  uv_buf_t bufs[2];

  response->head.status = status;
  response->head.length = length;
  bufs[0] = head_format(&response->head);
  bufs[1] = body;
  write_out(response, bufs, response->head_only || body.len == 0 ? 1 : 2);
}

static void send_status(response_t* response, int status) {
  send_head(response, status, 0, uv_buf_init(NULL, 0));
}

static void send_piece(response_t* response) {
  if (response->head.status == 0)
    send_head(response, HTTP_STATUS_OK, response->file.size, response->piece);
  else
    write_out(response, &response->piece, 1);
}

/* Each step starts here. Nonzero if the response has been dealt with. */
static int failed(response_t* response, int err) {
  if (uv_is_closing((uv_handle_t*) response->stream))
    finish(response, UV_ECANCELED);
  else if (err == 0)
    return 0;
  else if (response->head.status == 0)
    send_status(response, head_status_for(err));
  else
    finish(response, err);
  return 1;
}

static void on_compressed(job_t* job, int status) {
  response_t* response = job->data;

  response->compression = COMPRESSION_NONE;
  if (failed(response, status == UV_ECANCELED ? 0 : status))
    return;
  response->head.compressed = status == 0;
  if (response->head.compressed)
    send_head(response, HTTP_STATUS_OK, job->output.len, job->output);
  else
    send_piece(response);
}

static void start_compression(response_t* response) {
  job_t* job = &response->job;
  int err;

  *job = (job_t){
      .data = response, .done = on_compressed, .input = response->piece};
  response->compression = COMPRESSION_STARTED;
  err = mode_start_job(response->stream->loop, job);
  if (err != 0)
    on_compressed(job, err);
}

static void on_piece(file_t* file, int status) {
  response_t* response = file->data;

  if (failed(response, status))
    return;
  if (file->unread == 0)
    file_close(file); /* Hold no descriptor while waiting in a queue. */
  if (response->compression == COMPRESSION_WANTED)
    start_compression(response);
  else
    send_piece(response);
}

static void read_piece(response_t* response) {
  if (response->piece.len > response->file.unread)
    response->piece.len = (size_t) response->file.unread;
  file_read(&response->file, response->piece, on_piece);
}

static void on_opened(file_t* file, int status) {
  response_t* response = file->data;
  uv_buf_t* piece = &response->piece;

  if (failed(response, status))
    return;
  if (file->size > COMPRESSED_FILE_MAX)
    response->compression = COMPRESSION_NONE;

  if (response->compression == COMPRESSION_WANTED)
    piece->len = (size_t) file->size;
  else if (!response->head_only)
    piece->len = file->size < PIECE_MAX ? (size_t) file->size : PIECE_MAX;
  piece->base = malloc(piece->len + 1); /* malloc(0) may give NULL */
  if (!failed(response, piece->base == NULL ? UV_ENOMEM : 0))
    read_piece(response);
}

/* Those of every scheduler in the process: none, in two of the modes. */
static void send_metrics(response_t* response) {
  if (failed(response, uvs_metrics_prometheus(NULL, &response->piece)))
    return;
  response->head.metrics = 1;
  send_head(response, HTTP_STATUS_OK, response->piece.len, response->piece);
}

void response_start(response_t* response,
                    uv_stream_t* stream,
                    const request_t* request,
                    response_cb cb) {
  *response = (response_t){
      .stream = stream,
      .cb = cb,
      .head_only = request->head_only,
      .compression = request->encodings.accepts_zstd ? COMPRESSION_WANTED
                                                     : COMPRESSION_NONE,
      .head.keep_alive = request->keep_alive,
  };
  file_init(&response->file, stream->loop, response);
  if (request->status != HTTP_STATUS_OK)
    send_status(response, request->status);
  else if (strcmp(request->path, "/metrics") == 0)
    send_metrics(response);
  else
    file_open(&response->file, request->path, on_opened);
}

void response_skip_compression(response_t* response) {
  if (response->compression == COMPRESSION_STARTED)
    mode_cancel_job(&response->job);
  response->compression = COMPRESSION_NONE;
}
