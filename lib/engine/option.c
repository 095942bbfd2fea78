#include "engine/option.h"

#include <inttypes.h>

#include "uvsched/sched.h"

bool uvs__resolve_numbers(const uvs__reporter_t* reporter,
                          const uvs__number_option_t* numbers,
                          size_t count) {
  for (size_t i = 0; i < count; i++) {
    int32_t value = *numbers[i].value;

    if (value < numbers[i].least || value > numbers[i].most) {
      uvs__report(reporter,
                  uvs__bad_option,
                  "%s is %" PRId32 "; use a value from %" PRId32
                  "%s to %" PRId32 ", or 0 for the default",
                  numbers[i].name,
                  value,
                  numbers[i].least,
                  numbers[i].least == UVS_OFF && numbers[i].most == INT32_MAX
                      ? " (UVS_OFF)"
                      : "",
                  numbers[i].most);
      return false;
    }
    if (value == 0)
      *numbers[i].value = numbers[i].fallback;
  }
  return true;
}

bool uvs__reserved_is_zero(const uvs__reporter_t* reporter,
                           void* const* reserved,
                           size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (reserved[i] != NULL) {
      uvs__report(
          reporter,
          uvs__bad_option,
          "reserved[%zu] is %p; zero the options before you fill them in",
          i,
          reserved[i]);
      return false;
    }
  }
  return true;
}
