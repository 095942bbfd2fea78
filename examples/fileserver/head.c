#include "head.h"

#include <inttypes.h>
#include <llhttp.h>
#include <stdio.h>
#include <time.h>
#include <uvsched.h>

static const char* reason(int status) {
  switch (status) {
    case HTTP_STATUS_OK:
      return "OK";
    case HTTP_STATUS_BAD_REQUEST:
      return "Bad Request";
    case HTTP_STATUS_FORBIDDEN:
      return "Forbidden";
    case HTTP_STATUS_NOT_FOUND:
      return "Not Found";
    case HTTP_STATUS_METHOD_NOT_ALLOWED:
      return "Method Not Allowed";
    case HTTP_STATUS_PAYLOAD_TOO_LARGE:
      return "Content Too Large";
    case HTTP_STATUS_URI_TOO_LONG:
      return "URI Too Long";
    case HTTP_STATUS_EXPECTATION_FAILED:
      return "Expectation Failed";
    case HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE:
      return "Request Header Fields Too Large";
    case HTTP_STATUS_NOT_IMPLEMENTED:
      return "Not Implemented";
    case HTTP_STATUS_SERVICE_UNAVAILABLE:
      return "Service Unavailable";
    default:
      return "Internal Server Error";
  }
}

static const char* headers_for(const head_t* head) {
  switch (head->status) {
    case HTTP_STATUS_OK:
      if (head->metrics)
        return "Content-Type: " UVS_PROMETHEUS_CONTENT_TYPE "\r\n";
      return "Content-Type: application/octet-stream\r\n"
             "Vary: Accept-Encoding\r\n";
    case HTTP_STATUS_METHOD_NOT_ALLOWED:
      return "Allow: GET, HEAD\r\n";
    case HTTP_STATUS_SERVICE_UNAVAILABLE:
      return "Retry-After: 1\r\n";
    default:
      return "";
  }
}

uv_buf_t head_format(head_t* head) {
  time_t now = time(NULL);
  struct tm utc;
  char date[32];
  int length;

  strftime(date, sizeof(date), "%a, %d %b %Y %T GMT", gmtime_r(&now, &utc));
  length = snprintf(head->text,
                    sizeof(head->text),
                    "HTTP/1.1 %d %s\r\n"
                    "Date: %s\r\n"
                    "Content-Length: %" PRIu64 "\r\n"
                    "Connection: %s\r\n"
                    "X-Loop: %s\r\n"
                    "%s%s\r\n",
                    head->status,
                    reason(head->status),
                    date,
                    head->length,
                    head->keep_alive ? "keep-alive" : "close",
                    uvs_current_thread() < 0 ? "default" : "private",
                    headers_for(head),
                    head->compressed ? "Content-Encoding: zstd\r\n" : "");
  return uv_buf_init(head->text, (unsigned) length);
}

int head_status_for(int err) {
  switch (err) {
    case UV_ENOENT:
      return HTTP_STATUS_NOT_FOUND;
    case UV_EACCES:
    case UV_EPERM:
      return HTTP_STATUS_FORBIDDEN;
    case UV_EAGAIN: /* the scheduler's queue is full */
    case UV_EMFILE:
    case UV_ENFILE:
    case UV_ENOMEM:
      return HTTP_STATUS_SERVICE_UNAVAILABLE;
    default:
      return HTTP_STATUS_INTERNAL_SERVER_ERROR;
  }
}
