#include "exec/spin.h"

#include <uv.h>

#include "os/cpu.h"

enum { LOOKS_PER_CLOCK_READ = 8, LONGEST_SKIP = 31 };

bool uvs__spin_worthwhile(uvs__spin_t* spin) {
  if (spin->skip == 0)
    return spin->limit != 0;

  spin->skip--;
  return false;
}

bool uvs__spin_until(uvs__spin_t* spin, bool (*ready)(void* arg), void* arg) {
  uint64_t deadline = 0;
  uint64_t now;

  do {
    for (int i = 0; i < LOOKS_PER_CLOCK_READ; i++) {
      uvs__cpu_relax();
      if (ready(arg)) {
        spin->penalty = 0;
        return true;
      }
    }

    now = uv_hrtime();
    if (deadline == 0)
      deadline = now + spin->limit;
  } while (now < deadline);

  spin->skip = spin->penalty;
  if (spin->penalty < LONGEST_SKIP)
    spin->penalty = 2 * spin->penalty + 1;
  return false;
}
