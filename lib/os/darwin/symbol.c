/* Here dladdr() knows static functions too. It waits while dyld changes its
 * list of images, but not while a library's initialisers run. */
#include "os/symbol.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void uvs__symbol_find(uvs__symbol_t* symbol, uintptr_t address) {
  const char* slash;
  Dl_info info;

  *symbol = (uvs__symbol_t){.offset = address};
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  if (dladdr((const void*) address, &info) == 0)
    return;

  slash = strrchr(info.dli_fname, '/');
  snprintf(symbol->module,
           sizeof(symbol->module),
           "%s",
           slash != NULL ? slash + 1 : info.dli_fname);
  symbol->offset -= (uintptr_t) info.dli_fbase;
  if (info.dli_sname != NULL) {
    snprintf(symbol->function, sizeof(symbol->function), "%s", info.dli_sname);
    symbol->start = (uintptr_t) info.dli_saddr;
  }
}
