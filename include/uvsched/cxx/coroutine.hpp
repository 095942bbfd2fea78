/* C++20 coroutines that return a uvs::future.
 *
 * Such a coroutine starts at once, on its caller's thread. Every co_await
 * suspends it, even for a future that is ready, and it goes on where it was:
 * see this_executor(). It can await a future, a shared_future or resume_on();
 * for anything else, settle a promise.
 *
 * A cancel reaches what it awaits. Once that has settled, the co_await throws
 * UV_ECANCELED, and so does every later one. Its future settles only after its
 * frame is destroyed. If its executor shuts down under it, it is cancelled, and
 * may unwind on another thread. */
#ifndef UVSCHED_CXX_COROUTINE_HPP
#define UVSCHED_CXX_COROUTINE_HPP

#include <utility>

#include "uvsched/cxx/run.hpp"
#include "uvsched/cxx/shared.hpp"

#if defined(__cpp_impl_coroutine) && __has_include(<coroutine>)
#include <coroutine>

namespace uvs {

/* co_await it to move to `where`, behind what waits there already. If `where`
 * refuses, it throws an error of uvs_submit() without moving. Anything else,
 * such as a cancel, is thrown on `where`. */
struct [[nodiscard]] resume_on {
  explicit resume_on(executor to) noexcept : where(to) {}

  executor where;
};

namespace detail {

/* A coroutine is a chain of C continuations, called steps. Each resumes it, and
 * then forwards to the step for what it awaits next. The first step is the
 * future that its caller holds. The C library calls each step exactly once and
 * passes a cancel down the chain, so the frame needs no lock: it belongs to the
 * one step that has not returned. */
class frame {
 public:
  frame() {
    uvs_promise_t* handle;
    uvs_future_t* result;

    check(uvs_promise_create(&handle, &result), "a coroutine");
    unsuspended_ = handle;
    first_step_.reset(result);
  }

  frame(const frame&) = delete;
  frame& operator=(const frame&) = delete;

  ~frame() {
    uvs_promise_release(unsuspended_);
  }

  std::suspend_never initial_suspend() const noexcept {
    return {};
  }

  auto final_suspend() noexcept {
    struct awaiter : std::suspend_always {
      bool in_first_call;

      /* With no step to destroy the frame, it runs off its end. */
      bool await_ready() const noexcept {
        return in_first_call;
      }
    };

    next_ = action::end;
    if (returned_ != nullptr)
      outcome_.give_to(unsuspended_);
    return awaiter{{}, returned_ != nullptr};
  }

  void unhandled_exception() {
    next_ = action::end;
    outcome_ = outcome(UV_ESRCH); /* stands if the thread is exiting */
    outcome_ = outcome::caught();
  }

  template <class T>
  auto await_transform(future<T>& awaited) {
    return await_future<future<T>&>(awaited);
  }
  template <class T>
  auto await_transform(future<T>&& awaited) {
    return await_future<future<T>>(std::move(awaited));
  }
  template <class T>
  auto await_transform(const shared_future<T>& awaited) {
    return await_transform(awaited.shield());
  }

  auto await_transform(resume_on hop) noexcept {
    next_ = action::hop;
    destination_ = hop.where.native_handle();
    return suspension{this};
  }

 protected:
  /* The caller's future is made before the body runs, and has to become the
   * first step later. It stays where it is until the first call has returned,
   * as it is of the coroutine's own type and so is never copied. */
  template <class T>
  future<T> make_result(std::coroutine_handle<> handle) noexcept {
    handle_ = handle;
    return access::make_for_coroutine<T>(first_step_.release(), &returned_);
  }

  outcome outcome_;

 private:
  enum class action { await, hop, end };

  struct suspension {
    frame* self;

    bool await_ready() const noexcept {
      return false;
    }
    bool await_suspend(std::coroutine_handle<>) const noexcept {
      return self->suspend();
    }
    void await_resume() const {
      self->throw_if_interrupted();
    }
  };

  template <class Future>
  struct future_awaiter : suspension {
    Future awaited;

    auto await_resume() {
      suspension::await_resume();
      return awaited.get();
    }
  };

  template <class Future>
  future_awaiter<Future> await_future(Future awaited) {
    if (!awaited.valid())
      throw error(UV_EINVAL, "the future is empty");

    next_ = action::await;
    awaited_ = awaited.native_handle();
    return {{this}, std::forward<Future>(awaited)};
  }

  void throw_if_interrupted() {
    if (int err = std::exchange(refusal_, 0))
      throw error(err,
                  err == UV_EINVAL ? "co_await needs an executor to resume on"
                                   : "co_await");
    if (cancelled_)
      throw error(UV_ECANCELED);
  }

  /* False to go on at once. It is never inlined, or clang might keep its locals
   * in the frame, which another thread may have destroyed by the end. */
  UVS__NOINLINE bool suspend() noexcept {
    future_ref* returned = std::exchange(returned_, nullptr);

    context_ = uvs_context();
    if (returned == nullptr)
      return true; /* the step that resumed it adds the next */

    if (future_ref step = add_step()) {
      *returned = std::move(step);
      return true;
    }
    returned_ = returned;
    return false;
  }

  /* These three hand the frame over to the step that they return. If there is
   * none, the caller resumes the coroutine, which throws `refusal_`. */
  future_ref add_step() noexcept {
    resumed_by_hop_ = false;
    return next_ == action::hop ? add_hop() : add_await();
  }

  future_ref add_await() noexcept {
    future_ref awaited = retain(awaited_);
    uvs_future_t* step;

    if (uvs_current() != nullptr || executor_ == nullptr)
      executor_ = this_executor().native_handle();
    if (cancelled_)
      uvs_future_cancel(awaited.get());

    int err = uvs_future_then(&step, awaited.get(), executor_, on_step, this);
    if (err == 0)
      return future_ref(step);

    /* The awaited work may use the frame's variables, so it must end first. */
    refusal_ = cancelled_ ? UV_ECANCELED : err;
    uvs_future_cancel(awaited.get());
    if (uvs_future_status(awaited.get()) != UVS_PENDING)
      return nullptr;
    return future_ref(then_on_default_pool(awaited.get(), on_stray_step, this));
  }

  /* The hop is a task, which resumes the coroutine and can yield cheaply. A
   * task may be dropped without being called, so a step follows it. */
  future_ref add_hop() noexcept {
    uvs_executor_t* destination = destination_;
    uvs_executor_t* origin = std::exchange(executor_, destination);
    uvs_future_t* task;
    uvs_future_t* step;

    if (int err = uvs_future_run(&task, destination, on_hop, this)) {
      executor_ = origin;
      refusal_ = err;
      return nullptr;
    }

    if (uvs_future_then(&step, task, destination, on_step, this) != 0) {
      uvs_future_cancel(task);
      step = then_on_default_pool(task, on_stray_step, this);
    }
    uvs_future_release(task);
    return future_ref(step);
  }

  /* A cancel marks the first step at once, but reaches a later one only when
   * those before it have returned. */
  void note_cancel(const uvs_future_t* running) noexcept {
    cancelled_ = cancelled_ || uvs_future_cancelled(running) ||
                 (first_step_ && uvs_future_cancelled(first_step_.get()));
  }

  static int on_hop(uvs_future_t* task, void* arg) {
    auto* self = static_cast<frame*>(arg);

    uvs_context_set(self->context_);
    self->note_cancel(task);
    self->resumed_by_hop_ = true;
    self->handle_.resume();
    if (self->next_ != action::hop || self->destination_ != self->executor_)
      return 0;

    self->resumed_by_hop_ = false;
    return UVS_YIELD;
  }

  static int on_step(uvs_future_t* step, uvs_future_t* source, void* arg) {
    struct destroyer {
      void operator()(frame* ended) const noexcept {
        ended->handle_.destroy();
      }
    };
    /* This also destroys it if the thread exits inside the coroutine. */
    std::unique_ptr<frame, destroyer> self(static_cast<frame*>(arg));

    /* The thread has exited inside it, on a system that then unwinds nothing. A
     * coroutine that is not suspended can be neither resumed nor destroyed. */
    if (self->resumed_by_hop_ && self->next_ != action::end &&
        uvs_future_status(source) == UV_ESRCH) {
      static_cast<void>(self.release());
      return UV_ESRCH;
    }

    if (self->first_step_ == nullptr)
      self->first_step_ = retain(step);
    uvs_context_set(self->context_);
    self->note_cancel(step);
    /* A cancelled step may run elsewhere, after its executor was freed. */
    if (self->cancelled_)
      self->executor_ = nullptr;

    if (!self->resumed_by_hop_) {
      if (self->next_ == action::hop)
        self->refusal_ = uvs_future_status(source);
      self->handle_.resume();
    }

    while (self->next_ != action::end) {
      if (future_ref next = self->add_step()) {
        static_cast<void>(self.release());
        return follow(step, next.get());
      }
      self->handle_.resume();
    }
    return self->outcome_.give_to(step);
  }

  /* A step that its own executor refused. */
  static int on_stray_step(uvs_future_t* step,
                           uvs_future_t* source,
                           void* arg) {
    static_cast<frame*>(arg)->cancelled_ = true;
    return on_step(step, source, arg);
  }

  /* Without memory to forward, the caller gets UV_ENOMEM now, and the coroutine
   * unwinds by itself. */
  static int follow(uvs_future_t* step, uvs_future_t* next) noexcept {
    int err = uvs_future_forward(step, next);

    if (err != 0)
      uvs_future_cancel(next);
    return err;
  }

  std::coroutine_handle<> handle_;
  /* In the caller's future, until the coroutine first suspends. */
  future_ref* returned_ = nullptr;
  /* Settles the caller's future if it ends without ever suspending. */
  uvs_promise_t* unsuspended_;
  future_ref first_step_;

  action next_ = action::end;
  uvs_future_t* awaited_ = nullptr;       /* for action::await */
  uvs_executor_t* destination_ = nullptr; /* for action::hop */
  uvs_executor_t* executor_ = nullptr;    /* of the latest step, if known */
  uint64_t context_ = 0;                  /* when it last suspended */
  int refusal_ = 0;                       /* for this co_await to throw */
  bool cancelled_ = false;
  bool resumed_by_hop_ = false; /* so the step only has to act on `next_` */
};

template <class T>
struct frame_returning : frame {
  template <class U = T>
  requires std::is_convertible_v<U, T>
  void return_value(U&& value) {
    outcome_ = outcome::success<T>(std::forward<U>(value));
  }
};

template <>
struct frame_returning<void> : frame {
  void return_void() noexcept {}
};

template <class T>
struct coroutine_promise : frame_returning<T> {
  future<T> get_return_object() noexcept {
    return this->template make_result<T>(
        std::coroutine_handle<coroutine_promise>::from_promise(*this));
  }
};

} // namespace detail
} // namespace uvs

template <class T, class... Args>
struct std::coroutine_traits<uvs::future<T>, Args...> {
  using promise_type = uvs::detail::coroutine_promise<T>;
};

#endif
#endif
