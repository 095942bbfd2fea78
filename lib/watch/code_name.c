#include "watch/code_name.h"

#include <inttypes.h>
#include <stdio.h>

#include "os/symbol.h"
#include "uvsched/event.h"

static void name_symbol(const uvs__symbol_t* symbol, char* name, size_t size) {
  bool named = symbol->function[0] != '\0';

  snprintf(name,
           size,
           "%s%s%s%s0x%" PRIxPTR "%s",
           symbol->function,
           named ? " (" : "",
           symbol->module,
           symbol->module[0] != '\0' ? "+" : "",
           symbol->offset,
           named ? ")" : "");
}

char* uvs_function_name(uint64_t function, char* buffer, size_t size) {
  uvs__symbol_t symbol;

  if (buffer == NULL)
    return NULL;

  uvs__symbol_find(&symbol, (uintptr_t) function);
  name_symbol(&symbol, buffer, size);
  return buffer;
}

void uvs__write_stack(uvs__text_t* out,
                      const uvs__stack_t* stack,
                      uintptr_t function) {
  size_t end = 0;

  for (size_t i = 0; i < stack->depth; i++) {
    char name[UVS__CODE_NAME_SIZE];
    uvs__symbol_t symbol;

    uvs__symbol_find(&symbol, stack->frames[i]);
    name_symbol(&symbol, name, sizeof(name));
    uvs__text_printf(out, "%s%s", i > 0 ? " < " : "", name);
    if (function != 0 && symbol.start == function)
      end = out->length;
  }
  if (end != 0)
    out->length = end;
}
