/* dladdr() will not do, for two reasons. It knows only exported functions, and
 * most callbacks are static. And it takes the lock that dlopen() holds, so one
 * task that is stuck in dlopen() would hang the loop that reports it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/symbol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/thread.h"

/* For the program itself, where the loader gives it no path. */
#ifdef __linux__
#define PROGRAM_FILE "/proc/self/exe"
#define PROGRAM_NAME program_invocation_name
#else
#define PROGRAM_FILE "/proc/curproc/file"
#define PROGRAM_NAME getprogname()
#endif

typedef ElfW(Ehdr) elf_header_t;
typedef ElfW(Phdr) elf_segment_t;
typedef ElfW(Shdr) elf_section_t;
typedef ElfW(Sym) elf_symbol_t;

/* Copies, as the module may be unloaded at any moment. */
typedef struct {
  uintptr_t address; /* to look for */
  uintptr_t base;
  char path[PATH_MAX]; /* "" for the program */
  uint64_t notes_at;
  size_t notes_size;
  char notes[256];
} module_t;

typedef struct {
  const char* bytes;
  size_t size;
} elf_file_t;

/* The build id is in the first segment of notes, not counting one of wider
 * notes that is alike in most builds. */
static void copy_notes(module_t* module, const elf_segment_t* segment) {
  if (segment->p_type != PT_NOTE || segment->p_align != 4 ||
      segment->p_filesz > sizeof(module->notes) || module->notes_size != 0)
    return;

  module->notes_at = segment->p_offset;
  module->notes_size = segment->p_filesz;
  memcpy(module->notes,
         /* NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives a number */
         (const void*) (module->base + segment->p_vaddr),
         module->notes_size);
}

static int match_module(struct dl_phdr_info* info, size_t size, void* arg) {
  module_t* module = arg;
  uintptr_t offset = module->address - info->dlpi_addr;
  bool found = false;

  (void) size;
  for (int i = 0; i < info->dlpi_phnum; i++)
    found |= info->dlpi_phdr[i].p_type == PT_LOAD &&
             offset - info->dlpi_phdr[i].p_vaddr < info->dlpi_phdr[i].p_memsz;
  if (!found)
    return 0;

  module->base = info->dlpi_addr;
  snprintf(module->path, sizeof(module->path), "%s", info->dlpi_name);
  for (int i = 0; i < info->dlpi_phnum; i++)
    copy_notes(module, &info->dlpi_phdr[i]);
  return 1;
}

/* NULL unless the file holds all of that part. */
static const void* elf_part(elf_file_t file, uint64_t offset, uint64_t size) {
  return offset <= file.size && size <= file.size - offset ? file.bytes + offset
                                                           : NULL;
}

static void search_table(uvs__symbol_t* symbol,
                         elf_file_t file,
                         const elf_section_t* table,
                         const elf_section_t* strings) {
  const elf_symbol_t* all = elf_part(file, table->sh_offset, table->sh_size);
  const char* names = elf_part(file, strings->sh_offset, strings->sh_size);

  if (all == NULL || names == NULL)
    return;

  for (size_t i = 0; i < table->sh_size / sizeof(*all); i++) {
    size_t room = strings->sh_size - all[i].st_name;

    if (ELF64_ST_TYPE(all[i].st_info) != STT_FUNC ||
        symbol->offset - all[i].st_value >= all[i].st_size ||
        all[i].st_name >= strings->sh_size)
      continue;

    memcpy(
        symbol->function,
        names + all[i].st_name,
        room < sizeof(symbol->function) ? room : sizeof(symbol->function) - 1);
    symbol->start = all[i].st_value;
    return;
  }
}

static void search_file(uvs__symbol_t* symbol,
                        elf_file_t file,
                        const module_t* module) {
  const elf_header_t* header = elf_part(file, 0, sizeof(*header));
  const void* notes = elf_part(file, module->notes_at, module->notes_size);
  const elf_section_t* sections;

  /* An upgrade may have put another file at that path, with other names. */
  if (header == NULL || notes == NULL ||
      memcmp(notes, module->notes, module->notes_size) != 0)
    return;

  sections =
      elf_part(file, header->e_shoff, header->e_shnum * sizeof(*sections));
  for (int i = 0; sections != NULL && i < header->e_shnum; i++) {
    if ((sections[i].sh_type == SHT_SYMTAB ||
         sections[i].sh_type == SHT_DYNSYM) &&
        sections[i].sh_link < header->e_shnum && symbol->start == 0)
      search_table(symbol, file, &sections[i], &sections[sections[i].sh_link]);
  }
}

static void search_module(uvs__symbol_t* symbol, const module_t* module) {
  int fd = open(module->path[0] != '\0' ? module->path : PROGRAM_FILE,
                O_RDONLY | O_CLOEXEC);
  void* bytes = MAP_FAILED;
  struct stat info;

  if (fd < 0)
    return;
  if (fstat(fd, &info) == 0)
    bytes = mmap(NULL, (size_t) info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (bytes == MAP_FAILED)
    return;

  search_file(symbol, (elf_file_t){bytes, (size_t) info.st_size}, module);
  munmap(bytes, (size_t) info.st_size);
}

void uvs__symbol_find(uvs__symbol_t* symbol, uintptr_t address) {
  module_t module = {.address = address};
  const char* path;
  bool cancellable;

  *symbol = (uvs__symbol_t){.offset = address};
  if (dl_iterate_phdr(match_module, &module) == 0)
    return;

  path = module.path[0] != '\0' ? module.path : PROGRAM_NAME;
  snprintf(symbol->module,
           sizeof(symbol->module),
           "%.*s",
           (int) sizeof(symbol->module) - 1,
           strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path);
  symbol->offset -= module.base;

  cancellable = uvs__thread_allow_cancel(false);
  search_module(symbol, &module);
  uvs__thread_allow_cancel(cancellable);
  if (symbol->start != 0)
    symbol->start += module.base;
}
