# Faults that the checker must catch, each made by one edit of the library.
# weaken(NAME SCENARIO UNIT FILE OLD NEW [SURPRISES N])

weaken(push_publishes_nothing inbox executors/worker.c base/inbox.h
  [[atomic_compare_exchange_weak(&inbox->newest, &newest, link)]]
  [[atomic_compare_exchange_weak_explicit(&inbox->newest, &newest, link,
        memory_order_relaxed, memory_order_relaxed)]])
weaken(push_is_a_plain_store inbox executors/worker.c base/inbox.h
  [[!atomic_compare_exchange_weak(&inbox->newest, &newest, link)]]
  [[atomic_store(&inbox->newest, link), false]])

weaken(fast_path_pushes_before_it_marks inbox_pool submit/submit.c submit/fast_path.h
  [[uvs__fast_admit(engine, job, replies);
  uvs__inbox_push_job(&pool->inbox, job);]]
  [[uvs__inbox_push_job(&pool->inbox, job);
  uvs__fast_admit(engine, job, replies);]])
weaken(gathering_trusts_a_hint inbox_burst queue/queue.c queue/queue.c
  [[prefetch_task(link->prev);]]
  [[(void) uvs__job_state(uvs__job_at(link->prev));]])

weaken(fast_path_notifies_before_it_pushes wake_pool submit/submit.c submit/fast_path.h
  [[uvs__inbox_push_job(&pool->inbox, job);
  uvs__fast_end(pool, 1, replies);]]
  [[uvs__pool_notify(pool);
  uvs__inbox_push_job(&pool->inbox, job);
  uvs__capacity_exit(&engine->capacity, 1);]])
weaken(arming_is_only_a_release wake_worker threads/idle.c threads/parker.h
  [[atomic_store(&parker->sleep, sleep)]]
  [[atomic_store_explicit(&parker->sleep, sleep, memory_order_release)]])
weaken(host_sleeps_without_a_last_look wake_host executors/loop.c executors/loop.c
  [[loop->runner.now || loop_has_jobs(loop) ||]]
  [[loop->runner.now ||]]
  SURPRISES 2)
weaken(last_searcher_wakes_nobody wake_pool threads/idle.c threads/idle.c
  [[atomic_fetch_sub(&thread->threads->idle.searching, 1) <= 1]]
  [[atomic_fetch_sub(&thread->threads->idle.searching, 1), false]])
weaken(timers_are_not_handed_on wake_timer executors/pool.c executors/pool.c
  [[uvs__pool_timers_unwatched(pool) && uvs__pool_needs_thread(pool)]]
  [[false]])
weaken(retiring_ignores_refs wake_retiring_worker threads/table.c threads/table.c
  [[uvs__executor_refs(engine->workers[thread->index]) != 0]]
  [[false]]
  SURPRISES 2)

weaken(start_is_not_a_swap cancel runtime/dispatch.c queue/queue.h
  [[uvs__job_swap(job, UVS__QUEUED, UVS__RUNNING)]]
  [[(state == UVS__QUEUED && (uvs__job_set(job, UVS__RUNNING), true))]]
  SURPRISES 2)
weaken(leaving_a_queue_hands_nothing_over cancel runtime/dispatch.c queue/job.h
  [[(uint16_t) place, memory_order_release]]
  [[(uint16_t) place, memory_order_relaxed]])

weaken(capacity_stays_open close_post queue/capacity.c queue/capacity.c
  [[atomic_fetch_or(&capacity->taken, UVS__CAPACITY_CLOSED)]]
  [[(void) capacity]]
  SURPRISES 2)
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
weaken(fast_path_overlooks_an_abort close_fast_path submit/submit.c submit/fast_path.h
  [[uvs__recheck_abort(engine);
  uvs__capacity_exit]]
  [[(void) engine;
  uvs__capacity_exit]])
weaken(enqueuing_overlooks_an_abort close_general_path job/enqueue.c job/enqueue.c
  [[uvs__recheck_abort(engine);]]
  [[(void) engine;]])

weaken(taking_a_permit_is_not_a_swap capacity submit/submit.c queue/capacity.h
  [[!atomic_compare_exchange_weak(
      &capacity->taken, &taken, taken + (uint64_t) count)]]
  [[atomic_fetch_add(&capacity->taken, (uint64_t) count), false]])
weaken(a_continuation_takes_no_permit capacity_continuation submit/submit.c submit/fast_path.h
  [[uvs__capacity_force(&engine->capacity, uvs__self.local_queue);]]
  [[]])
weaken(waiter_asks_after_looking capacity_block queue/capacity.c queue/capacity.c
  [[atomic_store(&capacity->wanted, true);
    collect_permits(capacity);]]
  [[collect_permits(capacity);
    atomic_store(&capacity->wanted, true);]])
weaken(waiter_wakes_no_other capacity_block_two queue/capacity.c queue/capacity.c
  [[uvs__monitor_signal(&capacity->monitor);
  return err;]]
  [[return err;]])

weaken(sleeper_overlooks_local_queues steal executors/pool.c executors/pool.c
  [[!= 0 ||
         local_queues_have_work(pool)]]
  [[!= 0]]
  SURPRISES 2)
weaken(stolen_jobs_keep_their_place steal_cancel queue/queue.c queue/queue.c
  [[uvs__job_set_place(job, UVS__PLACE_ARRIVING);]]
  [[]]
  SURPRISES 2)

weaken(activation_arms_before_it_holds wakeup_two_senders executors/loop.c loop/wakeup.h
  [[uvs__binding_hold(wakeup->binding);
  if (!uvs__wakeup_swap(wakeup, UVS__WAKEUP_DORMANT, UVS__WAKEUP_ARMED))
    uvs__binding_release_spare(wakeup->binding);]]
  [[if (uvs__wakeup_swap(wakeup, UVS__WAKEUP_DORMANT, UVS__WAKEUP_ARMED))
    uvs__binding_hold(wakeup->binding);]])
weaken(a_second_hold_trusts_the_first wakeup_two_executors loop/binding.c loop/binding.c
  [[atomic_fetch_add(&binding->holds, 1);]]
  [[if (atomic_fetch_add(&binding->holds, 1) != 0)
    return;]])
weaken(going_dormant_ignores_new_refs wakeup_going_dormant executors/loop.c executors/loop.c
  [[needs_its_loop(loop) == dormant]]
  [[false]]
  SURPRISES 2)
weaken(a_release_wakes_nobody wakeup_refused executors/loop.c executors/loop.c
  [[UVS__STRONG_REF);
  uvs__wakeup_signal(&loop->wakeup);]]
  [[UVS__STRONG_REF);]])
weaken(a_late_signal_activates wakeup_closed_host executors/loop.c loop/wakeup.h
  [[if (!uvs__wakeup_claim(wakeup))]]
  [[if (!uvs__wakeup_activate(wakeup) || !uvs__wakeup_claim(wakeup))]])
weaken(sending_outlasts_the_mutex wakeup_freed_loop os/uv_private.c os/uv_private.c
  [[uv_async_send(&loop->wq_async);
  uv_mutex_unlock(&loop->wq_mutex);]]
  [[uv_mutex_unlock(&loop->wq_mutex);
  uv_async_send(&loop->wq_async);]]
  SURPRISES 2)

weaken(parker_forgets_an_early_signal park_without_loop threads/parker.c threads/parker.c
  [[if (!parker->signalled)]]
  [[]])
weaken(signal_ignores_how_it_parked park_opening_loop threads/parker.c threads/parker.c
  [[sleep == UVS__PARKED_WITHOUT_LOOP]]
  [[parker->async == NULL]])
weaken(polling_counts_as_parked park_one_polling threads/idle.c threads/idle.c
  [[sleep != UVS__AWAKE && sleep != UVS__POLLING]]
  [[sleep != UVS__AWAKE]])
weaken(one_polling_thread_is_enough park_all_polling threads/idle.c threads/idle.c
  [[atomic_load(&threads->idle.pollers_woken) != woken]]
  [[true]])
weaken(polling_reads_the_timers_once park_polling_timer threads/idle.c threads/idle.c
  [[uvs__earlier(next, uvs__timer_queue_next(timers))]]
  [[next]]
  SURPRISES 2)
weaken(stuck_in_io_looks_asleep park_polling_grows threads/idle.c threads/idle.c
  [[uvs__usage_blocked_in_poll(&thread->usage)]]
  [[true]])

weaken(chaining_looks_after_unlocking future_then future/then.c future/then.c
  [[uvs__list_append(&source->continuations, &then->queued);
  uvs__unlock(&source->lock);]]
  [[is_ready = uvs__list_empty(&source->continuations);
  uvs__list_append(&source->continuations, &then->queued);
  uvs__unlock(&source->lock);
  is_ready = is_ready && !uvs__future_pending(source);]])
weaken(settling_looks_before_locking future_chain future/future.c future/future.c
  [[bool uvs__future_settle(uvs_future_t* future,
                        int status,
                        uvs__worklist_t* worklist) {]]
  [[bool uvs__future_settle(uvs_future_t* future,
                        int status,
                        uvs__worklist_t* worklist) {
  if (uvs__list_empty(&future->continuations))
    return atomic_exchange(&future->status, status) == UVS_PENDING;]])
weaken(an_outcome_publishes_nothing future_poll future/future.c future/future.c
  [[status, memory_order_release]]
  [[status, memory_order_relaxed]])
weaken(marking_is_a_load_and_a_store future_then_close future/then.c future/then.c
  [[return atomic_fetch_or_explicit(&then->state, bit, memory_order_acq_rel);]]
  [[unsigned before = atomic_load(&then->state);

  atomic_store(&then->state, before | bit);
  return before;]])
weaken(pending_is_read_before_locking future_cancel future/future.c future/future.c
  [[uvs__lock(&future->lock, UVS__LOCK_LEAF);
  if (uvs__future_pending(future))]]
  [[bool pending = uvs__future_pending(future);

  uvs__lock(&future->lock, UVS__LOCK_LEAF);
  if (pending)]])
weaken(cancel_settles_a_running_function future_cancel_run future/run.c future/run.c
  [[->task) == 0 &&]]
  [[->task) != UV_EINVAL &&]])
