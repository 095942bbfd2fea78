# Faults that the checker must catch, each made by one edit of the library.
# weaken(NAME SCENARIO UNIT FILE OLD NEW)

weaken(push_publishes_nothing inbox executors/worker.c base/inbox.h
  [[atomic_compare_exchange_weak(&inbox->newest, &newest, link)]]
  [[atomic_compare_exchange_weak_explicit(&inbox->newest, &newest, link,
        memory_order_relaxed, memory_order_relaxed)]])
weaken(push_is_a_plain_store inbox executors/worker.c base/inbox.h
  [[!atomic_compare_exchange_weak(&inbox->newest, &newest, link)]]
  [[atomic_store(&inbox->newest, link), false]])

weaken(fast_path_pushes_before_it_marks inbox_pool submit/submit.c submit/submit.c
  [[uvs__job_set(job, replies ? UVS__QUEUED : UVS__POSTED);
  uvs__inbox_push_job(&pool->inbox, job);]]
  [[uvs__inbox_push_job(&pool->inbox, job);
  uvs__job_set(job, replies ? UVS__QUEUED : UVS__POSTED);]])
weaken(gathering_trusts_a_hint inbox_burst queue/queue.c queue/queue.c
  [[prefetch_task(link->prev);]]
  [[(void) uvs__job_state(uvs__job_at(link->prev));]])

weaken(fast_path_notifies_before_it_pushes wake_pool submit/submit.c submit/submit.c
  [[uvs__inbox_push_job(&pool->inbox, job);
  uvs__pool_notify(pool);]]
  [[uvs__pool_notify(pool);
  uvs__inbox_push_job(&pool->inbox, job);]])
weaken(arming_is_only_a_release wake_worker threads/idle.c threads/parker.h
  [[atomic_store(&parker->sleep, sleep)]]
  [[atomic_store_explicit(&parker->sleep, sleep, memory_order_release)]])
weaken(host_sleeps_without_a_last_look wake_host executors/loop.c executors/loop.c
  [[loop->runner.now || loop_has_jobs(loop) ||]]
  [[loop->runner.now ||]])
weaken(last_searcher_wakes_nobody wake_pool threads/idle.c threads/idle.c
  [[atomic_fetch_sub(&thread->threads->idle.searching, 1) <= 1]]
  [[atomic_fetch_sub(&thread->threads->idle.searching, 1), false]])
weaken(timers_are_not_handed_on wake_timer executors/pool.c executors/pool.c
  [[uvs__pool_timers_unwatched(pool) && uvs__pool_needs_thread(pool)]]
  [[false]])
weaken(retiring_ignores_refs wake_retiring_worker threads/table.c threads/table.c
  [[uvs__executor_refs(engine->workers[thread->index]) != 0]]
  [[false]])

weaken(start_is_not_a_swap cancel runtime/dispatch.c queue/queue.h
  [[uvs__job_swap(job, UVS__QUEUED, UVS__RUNNING)]]
  [[(state == UVS__QUEUED && (uvs__job_set(job, UVS__RUNNING), true))]])
weaken(leaving_a_queue_hands_nothing_over cancel runtime/dispatch.c queue/job.h
  [[(uint16_t) place, memory_order_release]]
  [[(uint16_t) place, memory_order_relaxed]])

weaken(capacity_stays_open close_post queue/capacity.c queue/capacity.c
  [[atomic_fetch_or(&capacity->taken, UVS__CAPACITY_CLOSED)]]
  [[(void) capacity]])
weaken(close_ignores_producers close_under_producer sched/close.c sched/close.c
  [[uvs__capacity_all_exited(&engine->capacity)]]
  [[true]])
weaken(quiesce_ignores_signallers close_under_producer threads/parker.c threads/parker.c
  [[atomic_load(&parker->signallers) != 0]]
  [[false]])
weaken(a_pin_keeps_nothing close_attached executors/loop.c executors/loop.c
  [[uvs__retain(refs);
  return refs;]]
  [[return NULL;]])
weaken(fast_path_overlooks_an_abort close_fast_path submit/submit.c submit/submit.c
  [[uvs__recheck_abort(engine);]]
  [[(void) engine;]])
weaken(enqueuing_overlooks_an_abort close_general_path job/enqueue.c job/enqueue.c
  [[uvs__recheck_abort(engine);]]
  [[(void) engine;]])

weaken(taking_a_permit_is_not_a_swap capacity submit/submit.c queue/capacity.h
  [[!atomic_compare_exchange_weak(&capacity->taken, &taken, taken + 1)]]
  [[atomic_fetch_add(&capacity->taken, 1), false]])
weaken(a_continuation_takes_no_permit capacity_continuation submit/submit.c submit/submit.c
  [[uvs__capacity_force(&pool->executor.engine->capacity, uvs__self.local_queue);]]
  [[]])
weaken(waiter_asks_after_looking capacity_block queue/capacity.c queue/capacity.c
  [[atomic_store(&capacity->wanted, true);
    collect_permits(capacity);]]
  [[collect_permits(capacity);
    atomic_store(&capacity->wanted, true);]])

weaken(sleeper_overlooks_local_queues steal executors/pool.c executors/pool.c
  [[!= 0 ||
         local_queues_have_work(pool)]]
  [[!= 0]])
weaken(stolen_jobs_keep_their_place steal_cancel queue/queue.c queue/queue.c
  [[uvs__job_set_place(job, UVS__PLACE_ARRIVING);]]
  [[]])
