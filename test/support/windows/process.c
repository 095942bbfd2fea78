#include "support/process.h"

#include <tlhelp32.h>
#include <wchar.h>
#include <winternl.h>

#include "support/test.h"

int count_threads(void) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 entry = {.dwSize = sizeof(entry)};
  int count = 0;

  REQUIRE(Thread32First(snapshot, &entry));
  do
    count += entry.th32OwnerProcessID == GetCurrentProcessId();
  while (Thread32Next(snapshot, &entry));
  CloseHandle(snapshot);
  return count;
}

/* Handles are the multiples of 4, and a long gap is the end of them. */
int count_descriptors(void) {
  enum { LONGEST_GAP = 128 };
  union {
    UNICODE_STRING name;
    char room[1024];
  } type;
  int count = 0;

  for (uintptr_t handle = 4, gap = 0; gap < LONGEST_GAP; handle += 4) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    HANDLE object = (HANDLE) handle;
    NTSTATUS status =
        NtQueryObject(object, ObjectTypeInformation, &type, sizeof(type), NULL);

    gap = status != 0 ? gap + 1 : 0;
    count += status == 0 && (wcscmp(type.name.Buffer, L"File") == 0 ||
                             wcscmp(type.name.Buffer, L"IoCompletion") == 0);
  }
  return count;
}

void limit_descriptors(int spare) {
  (void) spare;
  REQUIRE(HAS_DESCRIPTOR_LIMIT);
}

void unlimit_descriptors(void) {
  REQUIRE(HAS_DESCRIPTOR_LIMIT);
}

void stop_process_for(unsigned ms) {
  (void) ms;
  REQUIRE(HAS_SIGNALS);
}

int child_may_start_threads(void) {
  return 0;
}
