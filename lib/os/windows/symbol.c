/* Only the module and the offset, which is what a debugger takes: a function's
 * name is in a separate file. The kernel is asked rather than the loader, whose
 * lock a stuck thread may hold. */
#include "os/symbol.h"

#include <stdio.h>
#include <uv.h>
#include <wchar.h>
/* It needs the types that uv.h brings. */
#include <psapi.h>

void uvs__symbol_find(uvs__symbol_t* symbol, uintptr_t address) {
  enum { LONGEST_PATH = 1024 };
  MEMORY_BASIC_INFORMATION memory;
  wchar_t path[LONGEST_PATH] = L"";
  char name[3 * LONGEST_PATH] = "";
  const wchar_t* slash;

  *symbol = (uvs__symbol_t){.offset = address};
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  if (VirtualQuery((const void*) address, &memory, sizeof(memory)) == 0 ||
      memory.Type != MEM_IMAGE)
    return;

  K32GetMappedFileNameW(
      GetCurrentProcess(), memory.AllocationBase, path, LONGEST_PATH - 1);
  slash = wcsrchr(path, L'\\');
  if (slash == NULL)
    return;

  WideCharToMultiByte(
      CP_UTF8, 0, slash + 1, -1, name, sizeof(name), NULL, NULL);
  snprintf(symbol->module,
           sizeof(symbol->module),
           "%.*s",
           (int) sizeof(symbol->module) - 1,
           name);
  symbol->offset -= (uintptr_t) memory.AllocationBase;
}
