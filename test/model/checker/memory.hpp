/* Gives each address that the code uses a Relacy variable, plain or atomic. The
 * real memory always holds the newest value. */
#ifndef TEST_MODEL_MEMORY_HPP
#define TEST_MODEL_MEMORY_HPP

#include "checker/heap.hpp"
#include "checker/threads.hpp"
#include "checker/trace.hpp"

/* A map from addresses that is emptied in constant time. */
template <typename T, size_t CAPACITY>
class shadow_t {
 public:
  void clear() {
    count = 0;
  }

  /* The second is true if it is new, and yet to be constructed. */
  std::pair<T*, bool> at(const void* address) {
    size_t slot = uintptr_t(address) * UINT64_C(0x9E3779B97F4A7C15) >> 40;

    for (;; slot++) {
      uint16_t& index = slots[slot % SLOTS];

      if (index < count && entries[index].slot == &index) {
        if (entries[index].address == address)
          return {&entries[index].value, false};
        continue;
      }

      MODEL_ASSERT(count < CAPACITY);
      index = count++;
      entries[index].address = address;
      entries[index].slot = &index;
      return {&entries[index].value, true};
    }
  }

 private:
  static constexpr size_t SLOTS = 2 * CAPACITY;

  struct {
    const void* address;
    const uint16_t* slot;
    T value;
  } entries[CAPACITY];
  uint16_t slots[SLOTS];
  uint16_t count;
};

class memory_t {
 public:
  void begin() {
    variables.clear();
    atomics.clear();
  }

  /* Accesses conflict if they start at the same address. */
  void access(const void* address, bool writes, const void* caller) {
    auto [variable, fresh] = variables.at(address);

    if (fresh)
      new (variable) variable_t();
    touch(address, caller);
    if (writes ? variable->store(thread()) : variable->load(thread()))
      return;

    trace.add(writes ? "write" : "read", caller, address, 0);
    model_fail("data race");
  }

  template <typename T>
  T load(const T* address, int order, const void* caller) {
    atomic_t* atomic = enter(address, caller);
    unsigned index =
        order == __ATOMIC_RELAXED   ? thread().atomic_load_relaxed(atomic)
        : order == __ATOMIC_SEQ_CST ? thread().atomic_load_seq_cst(atomic)
                                    : thread().atomic_load_acquire(atomic);
    T value = T(atomic->values[index]);

    trace.add(
        value == *address ? "load" : "STALE load", caller, address, value);
    return value;
  }

  template <typename T>
  void store(T* address, T value, int order, const void* caller) {
    atomic_t* atomic = enter(address, caller);
    unsigned index =
        order == __ATOMIC_RELAXED   ? thread().atomic_store_relaxed(atomic)
        : order == __ATOMIC_SEQ_CST ? thread().atomic_store_seq_cst(atomic)
                                    : thread().atomic_store_release(atomic);

    atomic->values[index] = *address = value;
    trace.add("store", caller, address, value);
  }

  template <typename T, typename F>
  T modify(T* address, F change, int order, const void* caller) {
    atomic_t* atomic = enter(address, caller);
    T old = *address;

    atomic->values[begin_rmw(atomic, order)] = *address = T(change(old));
    trace.add("modify", caller, address, *address);
    return old;
  }

  template <typename T>
  bool swap(T* address,
            T* expected,
            T value,
            bool weak,
            int order,
            int failure_order,
            const void* caller) {
    atomic_t* atomic = enter(address, caller);
    bool spurious = weak && rl::ctx().is_random_sched() && rl::rand(8) == 0;

    if (*address == *expected && !spurious) {
      atomic->values[begin_rmw(atomic, order)] = *address = value;
      trace.add("swap", caller, address, value);
      return true;
    }

    if (failure_order == __ATOMIC_RELAXED)
      thread().atomic_load_relaxed_rmw(atomic);
    else
      thread().atomic_load_acquire_rmw(atomic);
    *expected = *address;
    trace.add("failed swap", caller, address, *address);
    return false;
  }

 private:
  using variable_t = rl::var_data_impl<MODEL_THREADS>;

  struct atomic_t : rl::atomic_data_impl<MODEL_THREADS> {
    uint64_t values[rl::atomic_history_size];
  };

  static rl::thread_info_base& thread() {
    return *rl::ctx().threadx_;
  }

  static void touch(const void* address, const void* caller) {
    bool null = uintptr_t(address) < 4096;

    if (!null && heap.touch(address))
      return;

    trace.add("access", caller, address, 0);
    model_fail(null ? "null pointer" : "use after free");
  }

  /* An atomic starts from what the memory holds, which every thread sees. */
  template <typename T>
  atomic_t* enter(const T* address, const void* caller) {
    threads.step();
    touch(address, caller);

    auto [atomic, fresh] = atomics.at(address);
    if (fresh) {
      unsigned index = thread().atomic_init(new (atomic) atomic_t);

      std::fill_n(atomic->history_[index].first_seen_order_,
                  MODEL_THREADS,
                  rl::timestamp_t(-1));
      atomic->values[index] = *address;
    }
    return atomic;
  }

  static unsigned begin_rmw(atomic_t* atomic, int order) {
    bool aba;

    switch (order) {
      case __ATOMIC_RELAXED:
        return thread().atomic_rmw_relaxed(atomic, aba);
      case __ATOMIC_RELEASE:
        return thread().atomic_rmw_release(atomic, aba);
      case __ATOMIC_ACQ_REL:
        return thread().atomic_rmw_acq_rel(atomic, aba);
      case __ATOMIC_SEQ_CST:
        return thread().atomic_rmw_seq_cst(atomic, aba);
      default:
        return thread().atomic_rmw_acquire(atomic, aba);
    }
  }

  shadow_t<variable_t, 8192> variables;
  shadow_t<atomic_t, 512> atomics;
};

inline memory_t memory; /* NOLINT(cert-err58-cpp): Relacy omits noexcept */

#endif
