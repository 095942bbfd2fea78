#include "os/wait.h"

#include <uv.h>

#include "os/compiler.h"

/* The shortest sleep can take 16 ms, so it yields for a long time first. */
enum { SPIN_STEPS = 64, YIELD_STEPS = SPIN_STEPS + 1024 };

void uvs__back_off(unsigned* steps) {
  if (*steps >= YIELD_STEPS)
    Sleep(1);
  else if ((*steps)++ < SPIN_STEPS)
    uvs__cpu_relax();
  else
    SwitchToThread();
}
