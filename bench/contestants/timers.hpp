/* The timer facilities, each used from the thread that runs its loop. A job
 * derives from Timers::Timer, is owned by the caller, and has fire(). */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "contestants/uvsched.hpp"

class OnDefaultLoop {
 public:
  /* Calls `begin` where a server sets its timeouts, in a callback for I/O. Then
   * runs the loop until it is empty or stopped. */
  void run(std::function<void()> begin) {
    uv_async_t async;
    check(uv_async_init(loop_, &async, [](uv_async_t* sent) {
      uv_close(reinterpret_cast<uv_handle_t*>(sent), nullptr);
      (*static_cast<std::function<void()>*>(sent->data))();
    }));
    async.data = &begin;
    check(uv_async_send(&async));
    uv_run(loop_, UV_RUN_DEFAULT);
  }
  void stop() { uv_stop(loop_); }

 protected:
  uv_loop_t* loop_ = uv_default_loop();
};

class UvschedTimers : public OnDefaultLoop {
 public:
  using Timer = uvs_task_t;

  explicit UvschedTimers(uint32_t flags = 0) : pool_(1, with_flags(flags)) {}

  void init(Timer* timer) { uvs_task_init(timer, nullptr); }

  template <class Job>
  void start(Job* job, uint32_t ms) {
    auto work = [](Timer* timer) {
      static_cast<Job*>(timer)->fire();
      return 0;
    };
    check(uvs_schedule(
        host_, job, work, [](Timer*, int) { pending_--; }, ms));
    pending_++;
  }

  void move(Timer* timer, uint32_t ms) { check(uvs_reschedule(timer, ms)); }
  void cancel(Timer* timer) { check(uvs_cancel(timer)); }
  bool empty() const { return pending_ == 0; }

 private:
  static uvs_options_t with_flags(uint32_t flags) {
    uvs_options_t options = {};
    options.flags = flags;
    return options;
  }

  Uvsched pool_;
  uvs_executor_t* host_ = uvs_host(pool_.sched);
  static inline size_t pending_ = 0;
};

class UvTimers : public OnDefaultLoop {
 public:
  using Timer = uv_timer_t;

  void init(Timer* timer) { check(uv_timer_init(loop_, timer)); }

  template <class Job>
  void start(Job* job, uint32_t ms) {
    auto fire = [](Timer* timer) { static_cast<Job*>(timer)->fire(); };
    check(uv_timer_start(job, fire, ms, 0));
  }

  template <class Job>
  void move(Job* job, uint32_t ms) {
    start(job, ms);
  }

  void cancel(Timer* timer) { check(uv_timer_stop(timer)); }
  bool empty() const { return uv_loop_alive(loop_) == 0; }
};

class EventTimers {
 public:
  using Timer = event;

  EventTimers() {
    event_config* config = event_config_new();
    check(event_config_set_flag(
        config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_PRECISE_TIMER));
    base_ = event_base_new_with_config(config);
    event_config_free(config);
  }

  /* `begin` runs in a callback, where libevent uses its cached time. */
  void run(std::function<void()> begin) {
    auto call = [](evutil_socket_t, short, void* function) {
      (*static_cast<std::function<void()>*>(function))();
    };
    check(event_base_once(base_, -1, EV_TIMEOUT, call, &begin, nullptr));
    event_base_dispatch(base_);
  }
  void stop() { event_base_loopbreak(base_); }

  template <class Job>
  void init(Job* job) {
    auto fire = [](evutil_socket_t, short, void* fired) {
      static_cast<Job*>(fired)->fire();
    };
    check(evtimer_assign(job, base_, fire, job));
  }

  void start(Timer* timer, uint32_t ms) {
    timeval delay = {ms / 1000, static_cast<suseconds_t>(ms % 1000) * 1000};
    check(evtimer_add(timer, &delay));
  }

  void move(Timer* timer, uint32_t ms) { start(timer, ms); }
  void cancel(Timer* timer) { check(evtimer_del(timer)); }
  bool empty() const {
    return event_base_get_num_events(base_, EVENT_BASE_COUNT_ADDED) == 0;
  }

 private:
  event_base* base_;
};

template <class Body>
Entries every_timer(Body body, uint32_t flags = 0) {
  return {{"uvsched", [=] { body(UvschedTimers(flags)); }},
          {"uv_timer", [=] { body(UvTimers()); }, true},
          {"libevent", [=] { body(EventTimers()); }, true}};
}
