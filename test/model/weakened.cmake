# Faults that the checker must catch, each made by one edit of the library.
# weaken(NAME SCENARIO UNIT FILE OLD NEW)

weaken(push_publishes_nothing inbox exec/worker.c base/inbox.h
  [[atomic_compare_exchange_weak(&inbox->newest, &newest, link)]]
  [[atomic_compare_exchange_weak_explicit(&inbox->newest, &newest, link,
        memory_order_relaxed, memory_order_relaxed)]])
weaken(push_is_a_plain_store inbox exec/worker.c base/inbox.h
  [[!atomic_compare_exchange_weak(&inbox->newest, &newest, link)]]
  [[atomic_store(&inbox->newest, link), false]])

weaken(express_pushes_before_it_marks inbox_pool exec/submit.c exec/express.h
  [[uvs__job_set(job, state);
  uvs__inbox_push(&crew->pool.inbox, &job->link, &uvs__self.trail);]]
  [[uvs__inbox_push(&crew->pool.inbox, &job->link, &uvs__self.trail);
  uvs__job_set(job, state);]])
weaken(gathering_trusts_a_hint inbox_burst exec/queue.c exec/queue.c
  [[prefetch_task(link->prev);]]
  [[(void) uvs__job_state(uvs__job_at(link->prev));]])

weaken(express_notifies_before_it_pushes wake_pool exec/submit.c exec/express.h
  [[uvs__inbox_push(&crew->pool.inbox, &job->link, &uvs__self.trail);
  uvs__pool_notify(crew);]]
  [[uvs__pool_notify(crew);
  uvs__inbox_push(&crew->pool.inbox, &job->link, &uvs__self.trail);]])
weaken(arming_is_only_a_release wake_worker exec/idle.c exec/bell.h
  [[atomic_store(&bell->armed, true)]]
  [[atomic_store_explicit(&bell->armed, true, memory_order_release)]])
weaken(host_sleeps_without_a_last_look wake_host exec/loop.c exec/loop.c
  [[loop->stage.now || has_jobs(loop) ||]]
  [[loop->stage.now ||]])
weaken(last_searcher_wakes_nobody wake_pool exec/idle.c exec/idle.c
  [[atomic_fetch_sub(&crew->pool.searching, 1) > 1]]
  [[atomic_fetch_sub(&crew->pool.searching, 1), true]])
weaken(timers_are_not_handed_on wake_timer exec/idle.c exec/idle.c
  [[uvs__pool_has_work(crew) || uvs__idle_timers_unwatched(crew)]]
  [[uvs__pool_has_work(crew)]])
weaken(retiring_ignores_holds wake_retiring_worker exec/slot.c exec/slot.c
  [[atomic_load(&worker->executor.holds) != 0]]
  [[false]])

weaken(start_is_not_a_swap cancel exec/pool.c exec/queue.h
  [[uvs__job_swap(job, UVS__QUEUED, UVS__RUNNING)]]
  [[(state == UVS__QUEUED && (uvs__job_set(job, UVS__RUNNING), true))]])
weaken(loose_hands_nothing_over cancel exec/pool.c exec/job.h
  [[(uint16_t) place, memory_order_release]]
  [[(uint16_t) place, memory_order_relaxed]])

weaken(gate_stays_open close_post exec/room.c exec/room.c
  [[atomic_fetch_or(&room->taken, UVS__GATE_CLOSED)]]
  [[(void) room]])
weaken(close_ignores_producers close_under_producer sched/close.c sched/close.c
  [[!uvs__room_all_signed_out(&sched->crew.room)]]
  [[false]])
weaken(silence_ignores_ringers close_under_producer exec/bell.c exec/bell.c
  [[atomic_load(&bell->ringers) != 0]]
  [[false]])
weaken(a_visit_keeps_nothing close_attached exec/submit.c exec/hold.h
  [[uvs__retain(refs);
  return refs;]]
  [[return NULL;]])
weaken(express_overlooks_an_abort close_express exec/submit.c exec/express.h
  [[if (uvs__crew_aborted(crew))]]
  [[if (false)]])

weaken(taking_a_slot_is_not_a_swap capacity exec/submit.c exec/room.h
  [[!atomic_compare_exchange_weak(&room->taken, &taken, taken + 1)]]
  [[atomic_fetch_add(&room->taken, 1), false]])
weaken(a_continuation_takes_no_slot capacity_continuation exec/submit.c exec/express.h
  [[uvs__room_force_locked(&crew->room, &worker->lane);]]
  [[]])
weaken(waiter_asks_after_looking capacity_block exec/room.c exec/room.c
  [[atomic_store(&room->wanted, true);
    collect(crew);]]
  [[collect(crew);
    atomic_store(&room->wanted, true);]])

weaken(sleeper_overlooks_lanes steal exec/pool.c exec/pool.c
  [[!= 0 || lanes_have_work(crew)]]
  [[!= 0]])
weaken(loot_keeps_its_place steal_cancel exec/queue.c exec/queue.c
  [[uvs__job_set_place(job, UVS__PLACE_ARRIVING);]]
  [[]])
