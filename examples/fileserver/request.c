#include "request.h"

#include <string.h>
#include <strings.h>

/* llhttp reports text in pieces, which lie side by side in the input. */
static int extend(input_t* input, uv_buf_t* text, const char* at, size_t size) {
  if (text->base == NULL)
    text->base = input->bytes + (at - input->bytes);
  text->len = (size_t) (at + size - text->base);
  return 0;
}

/* Overwrites the delimiter that follows, so the parser must be past that. */
static char* terminate(uv_buf_t text) {
  text.base[text.len] = '\0';
  return text.base;
}

static int on_url(llhttp_t* parser, const char* at, size_t size) {
  input_t* input = parser->data;
  return extend(input, &input->target, at, size);
}

static int on_field(llhttp_t* parser, const char* at, size_t size) {
  input_t* input = parser->data;
  return extend(input, &input->field, at, size);
}

static int on_value(llhttp_t* parser, const char* at, size_t size) {
  input_t* input = parser->data;
  return extend(input, &input->value, at, size);
}

static int on_header_end(llhttp_t* parser) {
  input_t* input = parser->data;

  if (input->value.len > 0 &&
      strcasecmp(terminate(input->field), "accept-encoding") == 0)
    encodings_add(&input->request.encodings, terminate(input->value));
  input->field = input->value = uv_buf_init(NULL, 0);
  return 0;
}

static int on_headers_end(llhttp_t* parser) {
  input_t* input = parser->data;

  input->past_headers = 1;
  if (parser->content_length < REQUEST_MAX)
    return 0;
  input->request.status = HTTP_STATUS_PAYLOAD_TOO_LARGE;
  return HPE_PAUSED;
}

static int on_request_end(llhttp_t* parser) {
  input_t* input = parser->data;
  request_t* request = &input->request;

  request->status = HTTP_STATUS_BAD_REQUEST;
  if (parser->http_major != 1)
    return HPE_PAUSED;

  request->keep_alive = llhttp_should_keep_alive(parser);
  if (parser->method != HTTP_GET && parser->method != HTTP_HEAD) {
    request->status = HTTP_STATUS_METHOD_NOT_ALLOWED;
    return HPE_PAUSED;
  }
  request->path = target_to_path(terminate(input->target));
  if (request->path != NULL)
    request->status = HTTP_STATUS_OK;
  return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
    .on_url = on_url,
    .on_header_field = on_field,
    .on_header_value = on_value,
    .on_header_value_complete = on_header_end,
    .on_headers_complete = on_headers_end,
    .on_message_complete = on_request_end,
};

void input_next(input_t* input) {
  input->filled -= input->parsed;
  memmove(input->bytes, input->bytes + input->parsed, input->filled);
  input->parsed = 0;
  input->past_headers = 0;
  input->target = input->field = input->value = uv_buf_init(NULL, 0);
  input->request = (request_t){0};
  llhttp_init(&input->parser, HTTP_REQUEST, &callbacks);
  input->parser.data = input;
}

/* Names the part that was being read when the input filled up. */
static int oversize_status(const input_t* input) {
  if (input->past_headers)
    return HTTP_STATUS_PAYLOAD_TOO_LARGE;
  if (memchr(input->bytes, '\n', input->filled) == NULL)
    return HTTP_STATUS_URI_TOO_LONG;
  return HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
}

static void parse_more(input_t* input, int ended) {
  llhttp_t* parser = &input->parser;
  llhttp_errno_t err = llhttp_execute(
      parser, input->bytes + input->parsed, input->filled - input->parsed);

  input->parsed = input->filled;
  input->request.head_only = parser->method == HTTP_HEAD;
  if (err == HPE_PAUSED) /* by a callback above, which has set the status */
    input->parsed = (size_t) (llhttp_get_error_pos(parser) - input->bytes);
  else if (err != HPE_OK || (ended && llhttp_finish(parser) != HPE_OK))
    input->request.status = HTTP_STATUS_BAD_REQUEST;
  else if (input->filled == REQUEST_MAX)
    input->request.status = oversize_status(input);
}

const request_t* input_parse(input_t* input, int ended) {
  if (input->request.status == 0)
    parse_more(input, ended);
  return input->request.status == 0 ? NULL : &input->request;
}
