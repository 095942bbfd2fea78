#include "query.h"

#include <jansson.h>

int query_parse(uv_buf_t text, query_t* query) {
  json_t* object = json_loadb(text.base, text.len, 0, NULL);
  json_int_t user = 0;
  json_int_t days = 0;
  int err = json_unpack(object, "{s:I, s:I}", "user", &user, "days", &days);

  json_decref(object);
  *query = (query_t){.user = user, .days = days};
  return err == 0 && days >= 1 ? 0 : UV_EINVAL;
}
