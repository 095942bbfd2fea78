/* All that runs in a process before its first call of libuv: a warning, if that
 * call can never come here. The launcher cannot give it, as it does not see
 * which programs a script starts. */

#include <errno.h>
#include <link.h>

#include "preload/linked_in.h"

/* The first object is the program, so this returns nonzero to see no other. */
static int search_program(struct dl_phdr_info* info, size_t size, void* arg) {
  bool* found = arg;
  bool code_is_separate = false;

  (void) size;
  for (int i = 0; i < info->dlpi_phnum && !*found; i++) {
    const ElfW(Phdr)* segment = &info->dlpi_phdr[i];
    ElfW(Addr) start = info->dlpi_addr + segment->p_vaddr;

    if (segment->p_type != PT_LOAD)
      continue;

    /* Code is most of a program. It holds strings only if the linker has made
     * no read-only segment, which would come first. */
    code_is_separate |= segment->p_flags == PF_R;
    if (segment->p_flags == (code_is_separate ? PF_R : PF_R | PF_X))
      /* NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives it as a number */
      *found = uvs__holds_libuv_pool((const char*) start, segment->p_filesz);
  }
  return 1;
}

__attribute__((constructor)) static void warn_if_out_of_reach(void) {
  bool found = false;

  dl_iterate_phdr(search_program, &found);
  if (found)
    uvs__warn_linked_in(program_invocation_name);
}
