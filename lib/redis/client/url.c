#include "redis/client/url.h"

#include <string.h>
#include <strings.h>

static int hex_value(char digit) {
  if (digit >= '0' && digit <= '9')
    return digit - '0';
  if (digit >= 'a' && digit <= 'f')
    return digit - 'a' + 10;
  return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

/* False for a bad escape, and for %00, which would cut the string short. */
static bool percent_decode(char* text) {
  char* out = text;

  for (; *text != '\0'; text++) {
    int high;
    int low;

    if (*text != '%') {
      *out++ = *text;
      continue;
    }

    high = hex_value(text[1]);
    low = high >= 0 ? hex_value(text[2]) : -1;
    if (low < 0 || high + low == 0)
      return false;
    *out++ = (char) (high * 16 + low);
    text += 2;
  }
  *out = '\0';
  return true;
}

/* Without a colon it is all a password, as it is for redis-cli. */
static const char* parse_credentials(uvs__redis_url_t* url, char* text) {
  char* colon = strchr(text, ':');
  char* password = colon != NULL ? colon + 1 : text;

  if (colon != NULL)
    *colon = '\0';
  if (!percent_decode(password) || (colon != NULL && !percent_decode(text)))
    return "the url's username or password has a bad escape; write % as %25";

  url->username = colon != NULL && *text != '\0' ? text : NULL;
  url->password = url->username != NULL || *password != '\0' ? password : NULL;
  return NULL;
}

static const char* parse_host(uvs__redis_address_t* address,
                              const char* text,
                              const char* end,
                              int32_t port) {
  bool bracketed = *text == '[';
  const char* host = bracketed ? text + 1 : text;
  size_t size = strcspn(host, bracketed ? "],/" : ":,/");
  const char* rest = host + size;

  if (bracketed && *rest++ != ']')
    return "the url has a [ without its ]";
  if (rest < end)
    port = *rest != ':' ? -1
                        : uvs__redis_parse_number(
                              rest + 1, (size_t) (end - rest - 1), UINT16_MAX);
  if (port < 1)
    return "a port in the url is not from 1 to 65535";
  if (!uvs__redis_address_set(address, host, size, (uint16_t) port))
    return "a host in the url is empty, or longer than 255 bytes";
  return NULL;
}

static const char* parse_location(uvs__redis_url_t* url,
                                  const char* text,
                                  uint16_t default_port) {
  const char* end;

  if (strpbrk(text, "# \t\r\n") != NULL)
    return "the url has a fragment or white space";

  do {
    const char* problem;

    if (url->host_count == UVS__REDIS_MAX_HOSTS)
      return "the url has more than 16 hosts";
    end = text + strcspn(text, ",/");
    problem =
        parse_host(&url->hosts[url->host_count++], text, end, default_port);
    if (problem != NULL)
      return problem;
    text = end + 1;
  } while (*end == ',');

  if (*end == '/' && *text != '\0')
    url->database = uvs__redis_parse_number(text, strlen(text), INT32_MAX);
  return url->database < 0 ? "the url's path is not a database number" : NULL;
}

const char* uvs__redis_url_parse(uvs__redis_url_t* url,
                                 char* text,
                                 uint16_t default_port) {
  static const char plain[] = "redis://";
  static const char secure[] = "rediss://";
  const char* problem;
  char* at;

  memset(url, 0, sizeof(*url));
  url->tls = strncasecmp(text, secure, strlen(secure)) == 0;
  if (!url->tls && strncasecmp(text, plain, strlen(plain)) != 0)
    return "the url must begin with redis:// or rediss://";
  text += strlen(url->tls ? secure : plain);

  /* First, since a query may hold a password with an @ in it. */
  if (strchr(text, '?') != NULL)
    return "the url has a query; in a username or password, write ? as %3F";

  /* With the last @, no part of a password can be taken for a host, which
   * events would show, even if the user did not escape its @ or /. */
  at = strrchr(text, '@');
  if (at == NULL)
    return parse_location(url, text, default_port);

  *at = '\0';
  problem = parse_credentials(url, text);
  return problem != NULL ? problem : parse_location(url, at + 1, default_port);
}
