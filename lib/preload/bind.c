/* Binding waits for the first call, because Lua and Python load libuv late.
 * They also load it with RTLD_LOCAL, where neither a plain reference nor
 * RTLD_NEXT finds it. */

#include "preload/bind.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "preload/message.h"

enum { OLDEST_LIBUV = 0x012c02, FIRST_UNKNOWN_LIBUV = 0x020000 };
enum { STATUS_SYMBOL_NOT_FOUND = 127 };

#define FUNCTION(handle, name) \
  (__extension__(__typeof__(name)*) dlsym(handle, #name))

typedef struct {
  int skip;
  char path[PATH_MAX];
} loaded_object_t;

uvs__libuv_t uvs__libuv;

static pthread_mutex_t binding_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool usable;
/* Stored last, with release, for the acquire in bound_libuv(). */
static _Atomic(void*) libuv_handle;

static void* bound_libuv(void) {
  return atomic_load_explicit(&libuv_handle, memory_order_acquire);
}

static int copy_path(struct dl_phdr_info* info, size_t size, void* arg) {
  loaded_object_t* object = arg;

  (void) size;
  if (object->skip-- > 0)
    return 0;
  snprintf(object->path, sizeof(object->path), "%s", info->dlpi_name);
  return 1;
}

/* The path is copied out, because dlopen() inside dl_iterate_phdr() can
 * deadlock with another thread's. */
static bool get_loaded_object(int index, loaded_object_t* object) {
  object->skip = index;
  return dl_iterate_phdr(copy_path, object) != 0;
}

/* The address of a function that only libuv defines, or NULL. The search is not
 * by libuv's file name, since a plugin may hold a copy under any name. */
static void* find_in_libuv(void) {
  void* address = dlsym(RTLD_NEXT, "uv_version");
  loaded_object_t object;

  /* Object 0 is the program. */
  for (int i = 1; address == NULL && get_loaded_object(i, &object); i++) {
    void* handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);

    if (handle != NULL) {
      address = dlsym(handle, "uv_version");
      dlclose(handle);
    }
  }
  return address;
}

/* The handle is never closed: the pools' threads go on using libuv after the
 * plugin that brought it has been unloaded. */
static void* open_libuv(void) {
  void* address = find_in_libuv();
  Dl_info info;

  if (address == NULL || dladdr(address, &info) == 0)
    return NULL;
  return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* Returns the name of a function that is missing, or NULL. */
static const char* find_functions(uvs__libuv_t* functions, void* handle) {
  const char* missing = NULL;

#define BIND(name)                          \
  functions->name = FUNCTION(handle, name); \
  if (functions->name == NULL)              \
    missing = #name;

  UVS__LIBUV_SYMBOLS(BIND)
  return missing;
}

static bool is_usable(unsigned int version, const char* missing) {
  if (version < OLDEST_LIBUV || version >= FIRST_UNKNOWN_LIBUV)
    uvs__say("uvsched: warning: the program keeps libuv's pool: it has libuv "
             "%u.%u.%u, and needs a 1.x from 1.44.2 on",
             version >> 16,
             version >> 8 & 0xFF,
             version & 0xFF);
  else if (missing != NULL)
    uvs__say(
        "uvsched: warning: the program keeps libuv's pool: its libuv lacks %s; "
        "build uvsched against that libuv",
        missing);
  else
    return true;
  return false;
}

/* Each early caller searches for itself. One that waited for another's search
 * might be a plugin's constructor, and hold the lock that the search needs. */
static void search_and_bind(void) {
  void* handle = open_libuv();
  uvs__libuv_t functions;
  const char* missing;
  unsigned int version;

  if (handle == NULL) {
    uvs__say("uvsched: error: the program called libuv, but has not loaded it");
    _exit(STATUS_SYMBOL_NOT_FOUND);
  }

  missing = find_functions(&functions, handle);
  version = FUNCTION(handle, uv_version)();
  /* The program must not find an error of the searches above. */
  dlerror();

  pthread_mutex_lock(&binding_mutex);
  if (bound_libuv() == NULL) {
    uvs__libuv = functions;
    usable = is_usable(version, missing);
    atomic_store_explicit(&libuv_handle, handle, memory_order_release);
  }
  pthread_mutex_unlock(&binding_mutex);
}

bool uvs__bind_libuv(void) {
  if (bound_libuv() == NULL)
    search_and_bind();
  return usable;
}

/* This also runs while libraries are being unloaded, when a dlopen() could run
 * their constructors again. So a libuv that was loaded with RTLD_LOCAL, and
 * never made a request, is not searched for, and keeps its two descriptors. */
void uvs__shut_down_libuv(void) {
  void* handle = bound_libuv();
  void (*shut_down)(void) =
      FUNCTION(handle != NULL ? handle : RTLD_NEXT, uv_library_shutdown);

  if (shut_down != NULL)
    shut_down();
  else
    dlerror();
}
