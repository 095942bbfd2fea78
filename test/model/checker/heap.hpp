/* A heap that reuses nothing within an execution, and gives the same addresses
 * in each. A free must happen after every access to its block. */
#ifndef TEST_MODEL_HEAP_HPP
#define TEST_MODEL_HEAP_HPP

#include <algorithm>
#include <cstring>

#include "checker/relacy.hpp"

class heap_t {
 public:
  void begin() {
    memset(arena, 0, used * LINE);
    used = 0;
    count = 0;
  }

  void* allocate(size_t size) {
    size_t first = used;

    used += size / LINE + 1;
    MODEL_ASSERT(used <= LINES && count < BLOCKS);
    blocks[count] = block_t();
    std::fill(owners + first, owners + used, &blocks[count++]);
    return arena + first * LINE;
  }

  void release(void* memory) {
    block_t* block = block_at(memory);

    if (block == nullptr || block->freed)
      model_fail("bad free");
    if (!block->accesses.store(*rl::ctx().threadx_))
      model_fail("a free races with an access");
    block->freed = true;
  }

  /* False if it has been freed. */
  bool touch(const void* address) {
    block_t* block = block_at(address);

    return block == nullptr ||
           (!block->freed && block->accesses.load(*rl::ctx().threadx_));
  }

  bool all_freed() const {
    return std::all_of(
        blocks, blocks + count, [](const block_t& b) { return b.freed; });
  }

 private:
  static constexpr size_t LINE = 64, LINES = 4096, BLOCKS = 64;

  struct block_t {
    rl::var_data_impl<MODEL_THREADS> accesses;
    bool freed = false;
  };

  block_t* block_at(const void* address) const {
    size_t line = (uintptr_t(address) - uintptr_t(arena)) / LINE;

    return line < used ? owners[line] : nullptr;
  }

  alignas(LINE) char arena[LINES * LINE];
  block_t* owners[LINES];
  block_t blocks[BLOCKS];
  size_t used;
  size_t count;
};

inline heap_t heap; /* NOLINT(cert-err58-cpp): Relacy omits noexcept */

#endif
