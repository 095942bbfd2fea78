/* A scheduler, and its lifetime. */
#ifndef UVSCHED_CXX_SCHEDULER_HPP
#define UVSCHED_CXX_SCHEDULER_HPP

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "uvsched/cxx/duration.hpp"
#include "uvsched/cxx/executor.hpp"

namespace uvs {

/* The commonest fields of uvs_options_t. These have initializers, so leaving
 * one out draws no warning. */
struct scheduler_options {
  const char* name = nullptr;
  uv_loop_t* host = nullptr;
  uint32_t flags = 0;
  int32_t threads = 0;
  int32_t max_threads = 0;
  int32_t queue_capacity = 0;
  int32_t full_policy = 0;
  uvs_event_cb on_event = nullptr;
  void* data = nullptr;
};

/* As uvs_limit_options_t. 0 is no limit. */
struct limit_options {
  const char* name = nullptr;
  int32_t concurrency = 0;
  int32_t per_second = 0;
  int32_t burst = 0;
  int32_t queue_capacity = 0;
};

/* Make, close and destroy it on the thread that runs its host loop; with
 * UVS_OWN_HOST, on a plain thread. Any thread may call the rest. Its pool, its
 * workers and its host stay valid until it is destroyed. */
class scheduler {
 public:
  explicit scheduler(const scheduler_options& options = {})
      : scheduler(to_c(options)) {}

  /* With every option. It is a template so that braces choose the other. */
  template <class C,
            std::enable_if_t<std::is_same_v<C, uvs_options_t>, int> = 0>
  explicit scheduler(const C& options) : link_(std::make_unique<link>()) {
    uvs_sched_t* handle;

    detail::check(uvs_sched_create(&handle, &options), "uvs::scheduler");
    uvs_sched_retain(handle);
    handle_.reset(handle);
    link_->host = uvs_host(handle);
    link_->own_host = (options.flags & UVS_OWN_HOST) != 0;
    if (options.give_up_ms > 0)
      link_->give_up_ms = static_cast<uint64_t>(options.give_up_ms);

    if (link_->own_host)
      link_->enlist_on_own_host();
    else
      link_->enlist();
  }

  scheduler(scheduler&&) noexcept = default;
  scheduler& operator=(scheduler&&) = delete;

  /* Unless it was closed: cancels what waits, asks running tasks to end, and
   * blocks until they have. The host loop frees the rest when it next runs. */
  ~scheduler() {
    if (link_ == nullptr)
      return;

    uint64_t give_up_ms = link_->give_up_ms;

    uvs_sched_abort(handle_.get());
    if (begin_close(0) != 0)
      link_.release()->on_closed = nullptr; /* the host still lists it */
    uvs_sched_wait(handle_.get(), give_up_ms);
  }

  executor pool() const noexcept {
    return uvs_pool(handle_.get());
  }
  executor worker(uint64_t key) const noexcept {
    return uvs_worker(handle_.get(), key);
  }
  executor host() const noexcept {
    return uvs_host(handle_.get());
  }

  [[nodiscard]] unique_executor serial() const {
    uvs_executor_t* made;

    detail::check(uvs_serial_create(&made, handle_.get()), "uvs::serial");
    return unique_executor(made);
  }

  [[nodiscard]] unique_executor limited(const limit_options& options) const {
    uvs_limit_options_t limits{};
    uvs_executor_t* made;

    limits.name = options.name;
    limits.concurrency = options.concurrency;
    limits.per_second = options.per_second;
    limits.burst = options.burst;
    limits.queue_capacity = options.queue_capacity;
    detail::check(uvs_limited_create(&made, handle_.get(), &limits),
                  "uvs::limited");
    return unique_executor(made);
  }

  /* uvs_sched_close(), which does not block: `on_closed` gets its status later,
   * on the host loop, and must not throw. With UVS_OWN_HOST it is
   * uvs_sched_destroy(), which blocks and then calls `on_closed`. */
  void close(duration grace, std::function<void(int)> on_closed = nullptr) {
    if (link_ == nullptr)
      throw error(UV_EALREADY, "uvs::scheduler::close");

    link_->on_closed = std::move(on_closed);
    if (int err = begin_close(grace.milliseconds())) {
      link_->on_closed = nullptr;
      throw error(err, "uvs::scheduler::close");
    }
  }

  /* For the rest of the C API, except for closing it. */
  uvs_sched_t* native_handle() const noexcept {
    return handle_.get();
  }

 private:
  /* It outlives this object until the close has ended. */
  struct link : detail::host_link {
    bool own_host = false;
    uint64_t give_up_ms = UVS_FOREVER;
    std::function<void(int)> on_closed;
    uvs_task_t task{};

    static host_link** place_of(const host_link* wanted) noexcept {
      host_link** place = &detail::hosts;

      while (*place != nullptr && *place != wanted)
        place = &(*place)->next;
      return place;
    }

    void enlist() noexcept {
      *place_of(nullptr) = this;
    }

    /* A new host refuses nothing, and runs this before any other task. */
    void enlist_on_own_host() noexcept {
      task.data = this;
      task.priority = UVS_PRIORITY_CRITICAL;
      uvs_post(host, &task, [](uvs_task_t* posted) {
        static_cast<link*>(posted->data)->enlist();
      });
    }

    static void finish(void* arg, int status) noexcept {
      std::unique_ptr<link> self(static_cast<link*>(arg));

      if (!self->own_host)
        *place_of(self.get()) = self->next;
      if (self->on_closed)
        self->on_closed(status);
    }
  };

  struct releaser {
    void operator()(uvs_sched_t* handle) const noexcept {
      uvs_sched_release(handle);
    }
  };

  static uvs_options_t to_c(const scheduler_options& options) noexcept {
    uvs_options_t all{};

    all.name = options.name;
    all.host = options.host;
    all.flags = options.flags;
    all.threads = options.threads;
    all.max_threads = options.max_threads;
    all.queue_capacity = options.queue_capacity;
    all.full_policy = options.full_policy;
    all.on_event = options.on_event;
    all.data = options.data;
    return all;
  }

  /* After 0, link::finish() owns the link. */
  int begin_close(uint64_t grace_ms) noexcept {
    int status;

    if (!link_->own_host) {
      status =
          uvs_sched_close(handle_.get(), grace_ms, link::finish, link_.get());
      if (status == 0)
        link_.release()->closing = true;
      return status;
    }

    status = uvs_sched_destroy(handle_.get(), grace_ms);
    if (status != 0 && status != UV_ETIMEDOUT)
      return status;
    link::finish(link_.release(), status);
    return 0;
  }

  std::unique_ptr<uvs_sched_t, releaser> handle_;
  std::unique_ptr<link> link_;
};

} // namespace uvs

#endif
