#include "request.h"

#include <ctype.h>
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

static void add_host(input_t* input, uv_buf_t value) {
  while (value.len > 0 && isblank((unsigned char) value.base[value.len - 1]))
    value.len--;
  input->hosts++;
  if (value.len > 0 && !host_is_valid(value.base, value.len))
    input->bad_header = 1;
}

static void add_header(input_t* input, uv_buf_t field, uv_buf_t value) {
  if (field.len == 0 || token_length(field.base, field.len) < field.len) {
    input->bad_header = 1;
    return;
  }
  terminate(field);
  if (strcasecmp(field.base, "host") == 0)
    add_host(input, value);
  else if (value.len > 0 && strcasecmp(field.base, "expect") == 0)
    expectations_add(&input->expectations, terminate(value));
  else if (value.len > 0 && strcasecmp(field.base, "accept-encoding") == 0)
    encodings_add(&input->request.encodings, terminate(value));
}

static int on_header_end(llhttp_t* parser) {
  input_t* input = parser->data;

  /* A field that follows the body is a trailer, and must not act as a header.
   */
  if (!input->past_headers)
    add_header(input, input->field, input->value);
  input->field = input->value = uv_buf_init(NULL, 0);
  return 0;
}

/* Only HTTP/1.0 may leave out the Host (RFC 9112, 3.2). */
static int is_malformed(const input_t* input) {
  return input->parser.http_major != 1 || input->bad_header ||
         input->hosts > 1 ||
         (input->hosts == 0 && input->parser.http_minor > 0);
}

/* Whether the client may hold its body back until the server has answered.
 * HTTP/1.0 has no 100-continue (RFC 9110, 10.1.1). */
static int body_awaits_answer(const input_t* input) {
  const llhttp_t* parser = &input->parser;

  if (parser->content_length == 0 && !(parser->flags & F_CHUNKED))
    return 0;
  return input->expectations.has_unknown ||
         (input->expectations.wants_continue && parser->http_minor > 0);
}

/* Sets the path too, if the status is 200. */
static int choose_status(input_t* input) {
  if (input->unknown_method)
    return HTTP_STATUS_NOT_IMPLEMENTED;
  if (input->parser.method != HTTP_GET && input->parser.method != HTTP_HEAD)
    return HTTP_STATUS_METHOD_NOT_ALLOWED;
  if (input->expectations.has_unknown)
    return HTTP_STATUS_EXPECTATION_FAILED;
  input->request.path = target_to_path(terminate(input->target));
  return input->request.path != NULL ? HTTP_STATUS_OK : HTTP_STATUS_BAD_REQUEST;
}

/* No answer depends on a body, so a client that waits gets the final one and
 * never a 100. An answer from here closes the connection, because the next
 * bytes could be either the body or another request. */
static int on_headers_end(llhttp_t* parser) {
  input_t* input = parser->data;

  input->past_headers = 1;
  if (is_malformed(input))
    input->request.status = HTTP_STATUS_BAD_REQUEST;
  else if (parser->content_length >= REQUEST_MAX)
    input->request.status = HTTP_STATUS_PAYLOAD_TOO_LARGE;
  else if (body_awaits_answer(input))
    input->request.status = choose_status(input);
  return input->request.status == 0 ? 0 : HPE_PAUSED;
}

static int on_request_end(llhttp_t* parser) {
  input_t* input = parser->data;

  input->request.keep_alive = llhttp_should_keep_alive(parser);
  input->request.status = choose_status(input);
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
  input->past_method = input->past_headers = 0;
  input->unknown_method = input->hosts = input->bad_header = 0;
  input->expectations = (expectations_t){0};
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

static int is_standard_method(const char* name, size_t length) {
  static const char* const methods[] = {"GET",
                                        "HEAD",
                                        "POST",
                                        "PUT",
                                        "DELETE",
                                        "CONNECT",
                                        "OPTIONS",
                                        "TRACE",
                                        "PATCH"};

  for (size_t i = 0; i < sizeof(methods) / sizeof(methods[0]); i++) {
    if (strlen(methods[i]) == length && memcmp(methods[i], name, length) == 0)
      return 1;
  }
  return 0;
}

/* Any token is a method, but llhttp fails at one that it does not know. It is
 * given POST in place of such a method, so that it parses the rest. */
static void parse_method(input_t* input, int ended) {
  static const char substitute[] = "POST";
  const char* end = input->bytes + input->filled;
  const char* name = input->bytes;
  size_t length;

  while (name < end && (*name == '\r' || *name == '\n'))
    name++;
  length = token_length(name, (size_t) (end - name));

  if (name + length < end) {
    input->past_method = 1;
    input->unknown_method = length > 0 && !is_standard_method(name, length);
    if (input->unknown_method) {
      llhttp_execute(&input->parser, substitute, strlen(substitute));
      input->parsed = (size_t) (name + length - input->bytes);
    }
  } else if (input->filled == REQUEST_MAX) {
    input->request.status =
        length > 0 ? HTTP_STATUS_NOT_IMPLEMENTED : HTTP_STATUS_BAD_REQUEST;
  } else if (ended && length > 0) {
    input->request.status = HTTP_STATUS_BAD_REQUEST;
  }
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
  if (input->request.status == 0 && !input->past_method)
    parse_method(input, ended);
  if (input->request.status == 0 && input->past_method)
    parse_more(input, ended);
  return input->request.status == 0 ? NULL : &input->request;
}
