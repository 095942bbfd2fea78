/* Counts allocations by standing in for malloc and its siblings. */
#include "harness/heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

static std::atomic<bool> counting;
static std::atomic<int64_t> count;

static void note() {
  if (counting.load(std::memory_order_relaxed)) [[unlikely]]
    count++;
}

extern "C" {
void* glibc_malloc(size_t size) __asm__("__libc_malloc");
void* glibc_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");
void* glibc_realloc(void* ptr, size_t size) __asm__("__libc_realloc");
void* glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

void* malloc(size_t size) noexcept {
  note();
  return glibc_malloc(size);
}

void* calloc(size_t nmemb, size_t size) noexcept {
  note();
  return glibc_calloc(nmemb, size);
}

void* realloc(void* ptr, size_t size) noexcept {
  note();
  return glibc_realloc(ptr, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  note();
  return glibc_memalign(alignment, size);
}

int posix_memalign(void** memptr, size_t alignment, size_t size) noexcept {
  *memptr = aligned_alloc(alignment, size);
  return *memptr != nullptr ? 0 : ENOMEM;
}
}

int64_t heap::bytes() {
  struct mallinfo2 info = mallinfo2();
  return static_cast<int64_t>(info.uordblks + info.hblkhd);
}

void heap::start_counting() {
  counting = true;
}

int64_t heap::allocations() {
  return count;
}
