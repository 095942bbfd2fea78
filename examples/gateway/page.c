#include "page.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#include <zstd.h>

#include "shared/program.h"

#define FORMAT "{\"name\":%s,\"orders\":%s}\n"

int page_compress(const char* name, const char* orders, page_t** page) {
  size_t room = sizeof(FORMAT) + strlen(name) + strlen(orders);
  size_t bound = ZSTD_compressBound(room);
  page_t* made = allocated(malloc(sizeof(*made) + bound));
  char* text = allocated(malloc(room));
  int size = snprintf(text, room, FORMAT, name, orders);

  made->bytes = (char*) (made + 1);
  made->size = ZSTD_compress(
      made->bytes, bound, text, (size_t) size, ZSTD_CLEVEL_DEFAULT);
  free(text);
  if (ZSTD_isError(made->size)) {
    free(made);
    return UV_EIO;
  }
  *page = made;
  return 0;
}
