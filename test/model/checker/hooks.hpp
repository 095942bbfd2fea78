/* The calls that gcc's -fsanitize=thread emits. */
#ifndef TEST_MODEL_HOOKS_HPP
#define TEST_MODEL_HOOKS_HPP

#include "checker/memory.hpp"

#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(bugprone-macro-parentheses,misc-unused-parameters) */

#define ACCESS_HOOKS(name, writes)                               \
  ACCESS_HOOK(name##1, writes)                                   \
  ACCESS_HOOK(name##2, writes)                                   \
  ACCESS_HOOK(name##4, writes)                                   \
  ACCESS_HOOK(name##8, writes)                                   \
  void __tsan_##name##16(const char* address) {                  \
    memory.access(address, writes, CALLER);                      \
    memory.access(address + 8, writes, CALLER);                  \
  }                                                              \
  void __tsan_##name##_range(const char* address, size_t size) { \
    for (size_t i = 0; i < size; i += sizeof(int))               \
      memory.access(address + i, writes, CALLER);                \
  }

#define ACCESS_HOOK(name, writes)           \
  void __tsan_##name(const void* address) { \
    memory.access(address, writes, CALLER); \
  }

#define MODIFY_HOOK(name, T, result)                    \
  T name(T* address, T value, int order) {              \
    return memory.modify(                               \
        address,                                        \
        [=]([[maybe_unused]] T old) { return result; }, \
        order,                                          \
        CALLER);                                        \
  }

#define SWAP_HOOK(name, T, weak)                                        \
  bool name(T* address, T* expected, T value, int order, int failure) { \
    return memory.swap(                                                 \
        address, expected, value, weak, order, failure, CALLER);        \
  }

#define ATOMIC_HOOKS(prefix, T)                         \
  T prefix##_load(const T* address, int order) {        \
    return memory.load(address, order, CALLER);         \
  }                                                     \
  void prefix##_store(T* address, T value, int order) { \
    memory.store(address, value, order, CALLER);        \
  }                                                     \
  MODIFY_HOOK(prefix##_exchange, T, value)              \
  MODIFY_HOOK(prefix##_fetch_add, T, old + value)       \
  MODIFY_HOOK(prefix##_fetch_sub, T, old - value)       \
  MODIFY_HOOK(prefix##_fetch_and, T, (old & value))     \
  MODIFY_HOOK(prefix##_fetch_or, T, old | value)        \
  SWAP_HOOK(prefix##_compare_exchange_strong, T, false) \
  SWAP_HOOK(prefix##_compare_exchange_weak, T, true)

extern "C" {
void __tsan_init() {}
ACCESS_HOOKS(read, false)
ACCESS_HOOKS(write, true)
ATOMIC_HOOKS(__tsan_atomic8, uint8_t)
ATOMIC_HOOKS(__tsan_atomic16, uint16_t)
ATOMIC_HOOKS(__tsan_atomic32, uint32_t)
ATOMIC_HOOKS(__tsan_atomic64, uint64_t)
}

/* NOLINTEND(bugprone-macro-parentheses,misc-unused-parameters) */

#endif
