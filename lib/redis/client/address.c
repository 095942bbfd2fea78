#include "redis/client/address.h"

#include <stdio.h>
#include <string.h>

bool uvs__redis_address_set(uvs__redis_address_t* address,
                            const char* host,
                            size_t size,
                            uint16_t port) {
  if (size == 0 || size >= sizeof(address->host))
    return false;

  memcpy(address->host, host, size);
  address->host[size] = '\0';
  address->port = port;
  return true;
}

int32_t uvs__redis_parse_number(const char* digits, size_t size, int32_t most) {
  int64_t number = 0;

  for (size_t i = 0; i < size; i++) {
    if (digits[i] < '0' || digits[i] > '9')
      return -1;
    number = number * 10 + (digits[i] - '0');
    if (number > most)
      return -1;
  }
  return size > 0 ? (int32_t) number : -1;
}

/* An IPv6 address comes without brackets. An empty host stands for the server
 * that replied, and "?" for one whose name the cluster does not know. */
bool uvs__redis_address_from_moved(uvs__redis_address_t* address,
                                   const char* reply,
                                   const uvs__redis_address_t* from) {
  const char* space = strrchr(reply, ' ');
  const char* colon = space != NULL ? strrchr(space, ':') : NULL;
  const char* host;
  size_t size;
  int32_t port;

  if (colon == NULL || space[1] == '?')
    return false;

  host = colon > space + 1 ? space + 1 : from->host;
  size = colon > space + 1 ? (size_t) (colon - host) : strlen(host);
  port = uvs__redis_parse_number(colon + 1, strlen(colon + 1), UINT16_MAX);
  return port > 0 &&
         uvs__redis_address_set(address, host, size, (uint16_t) port);
}

bool uvs__redis_address_equal(const uvs__redis_address_t* a,
                              const uvs__redis_address_t* b) {
  return a->port == b->port && strcmp(a->host, b->host) == 0;
}

uvs__redis_address_text_t uvs__redis_address_text(
    const uvs__redis_address_t* address) {
  uvs__redis_address_text_t result;
  bool ipv6 = strchr(address->host, ':') != NULL;

  if (address->port == 0)
    snprintf(result.text, sizeof(result.text), "%s", address->host);
  else
    snprintf(result.text,
             sizeof(result.text),
             ipv6 ? "[%s]:%u" : "%s:%u",
             address->host,
             (unsigned) address->port);
  return result;
}
