/* Answering one request: open the file, read it, compress it, write it. */
#ifndef FILESERVER_RESPONSE_H
#define FILESERVER_RESPONSE_H

#include "file.h"
#include "head.h"
#include "mode.h"
#include "request.h"

/* After an error the stream is of no further use. */
typedef void (*response_cb)(uv_stream_t* stream, int status);

typedef struct {
  uv_stream_t* stream;
  response_cb cb;
  int head_only;
  enum {
    COMPRESSION_NONE,
    COMPRESSION_WANTED,
    COMPRESSION_STARTED
  } compression;
  head_t head; /* its status is 0 until it is sent */
  file_t file;
  uv_buf_t piece; /* of the file; all of it, if it is to be compressed */
  job_t job;
  uv_write_t write;
} response_t;

/* `cb` runs once. Closing the stream hastens that, but its memory must last. */
void response_start(response_t* response,
                    uv_stream_t* stream,
                    const request_t* request,
                    response_cb cb);

/* Cancel the compression, if there is still time, and send the file as it is.
 */
void response_skip_compression(response_t* response);

#endif
