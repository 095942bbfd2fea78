#include "os/thread.h"

#include "os/thread_id.h"
#include "os/thread_name.h"
#include "os/windows/thread_exit.h"

enum { SMALLEST_STACK = 128 * 1024, THREAD_NAME_SIZE = 256 };

typedef HRESULT(WINAPI* set_description_t)(HANDLE thread, const wchar_t* text);
typedef HRESULT(WINAPI* get_description_t)(HANDLE thread, wchar_t** text);

/* A thread has no signal mask here. */
void uvs__thread_attributes_init(uvs__thread_attributes_t* attributes,
                                 size_t stack_size,
                                 bool inherit_signals) {
  (void) inherit_signals;
  attributes->stack_size = stack_size != 0 && stack_size < SMALLEST_STACK
                               ? SMALLEST_STACK
                               : stack_size;
}

void uvs__thread_set_signal_mask(const uvs__thread_attributes_t* attributes) {
  (void) attributes;
}

int uvs__thread_create(uv_thread_t* thread,
                       const uvs__thread_attributes_t* attributes,
                       uv_thread_cb main,
                       void* arg) {
  uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE,
                                 .stack_size = attributes->stack_size};

  if (!uvs__thread_guards_work())
    return UV_EAGAIN;
  return uv_thread_create_ex(thread, &options, main, arg);
}

void uvs__thread_detach(uv_thread_t thread) {
  CloseHandle(thread);
}

bool uvs__thread_try_join(uv_thread_t thread) {
  return WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 &&
         uv_thread_join(&thread) == 0;
}

uint64_t uvs__thread_id(void) {
  return GetCurrentThreadId();
}

/* Threads have names since Windows 10 1607, and libuv runs on earlier ones. */
static void (*naming_function(const char* name))(void) {
  return (void (*)(void)) GetProcAddress(GetModuleHandleW(L"kernelbase.dll"),
                                         name);
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  set_description_t set_description =
      (set_description_t) naming_function("SetThreadDescription");
  wchar_t wide[THREAD_NAME_SIZE];
  char text[THREAD_NAME_SIZE];

  uvs__format_thread_name(text, sizeof(text), name, suffix);
  if (set_description != NULL &&
      MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, THREAD_NAME_SIZE) != 0)
    set_description(GetCurrentThread(), wide);
}

void uvs__thread_get_name(char* name, size_t size) {
  get_description_t get_description =
      (get_description_t) naming_function("GetThreadDescription");
  wchar_t* wide;

  name[0] = '\0';
  if (get_description == NULL ||
      FAILED(get_description(GetCurrentThread(), &wide)))
    return;

  if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, name, (int) size, NULL, NULL))
    name[0] = '\0';
  LocalFree(wide);
}

/* Two steps up and two down. The idle priority could starve a thread that
 * holds a lock, and the time-critical one could starve the host. */
int uvs__thread_set_nice(int nice) {
  int priority = nice <= UV_PRIORITY_HIGH ? THREAD_PRIORITY_HIGHEST
                 : nice < 0               ? THREAD_PRIORITY_ABOVE_NORMAL
                 : nice < UV_PRIORITY_LOW ? THREAD_PRIORITY_BELOW_NORMAL
                                          : THREAD_PRIORITY_LOWEST;

  if (!SetThreadPriority(GetCurrentThread(), priority))
    return uv_translate_sys_error((int) GetLastError());
  return 0;
}
