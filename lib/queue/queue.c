#include "queue/queue.h"

UVS__THREAD_LOCAL uvs__prefetch_hints_t uvs__prefetch_hints;

static void mark_level(uvs__queue_t* queue, unsigned level) {
  unsigned levels = uvs__queue_levels(queue);

  /* Sequentially consistent: see inbox.h. */
  if (!(levels & UVS__LEVEL_BIT(level)))
    atomic_store(&queue->levels, (uint8_t) (levels | UVS__LEVEL_BIT(level)));
}

static inline void count_in_queue(uvs__queue_t* queue, uvs__job_t* job) {
  assert(uvs__queue_locked(queue));
  uvs__job_set_place(job, queue->place);
  queue->length++;
  mark_level(queue, job->level);
}

void uvs__queue_append(uvs__queue_t* queue, uvs__job_t* job) {
  uvs__list_append(&queue->lists[job->level], &job->link);
  count_in_queue(queue, job);
}

void uvs__queue_prepend(uvs__queue_t* queue, uvs__job_t* job) {
  uvs__list_prepend(&queue->lists[job->level], &job->link);
  count_in_queue(queue, job);
}

static inline void prefetch_task(const uvs__link_t* link) {
  uvs__prefetch(link);
  uvs__prefetch((const char*) link + UVS__CACHE_LINE);
}

uint32_t uvs__queue_gather(uvs__queue_t* queue, uvs__inbox_t* inbox) {
  uvs__link_t* newest = uvs__inbox_take(inbox);
  uvs__list_t batch = {NULL};
  unsigned place = queue->place;
  uint32_t count = 0;

  assert(uvs__queue_locked(queue));
  if (newest == NULL)
    return 0;

  /* The chain becomes the list's `prev` links. */
  for (uvs__link_t* link = newest; link != NULL; link = link->prev) {
    prefetch_task(link->prev);
    link->prev = link->next;
    link->next = batch.head;
    batch.head = link;

    uvs__job_set_place(uvs__job_at(link), place);
    count++;
  }
  batch.head->prev = newest;
  newest->next = batch.head;

  queue->length += count;
  uvs__list_splice(&queue->lists[UVS__LEVEL_NORMAL], &batch);
  mark_level(queue, UVS__LEVEL_NORMAL);
  return count;
}

void uvs__queue_pop_replies(uvs__queue_t* queue, uvs__list_t* replies) {
  uvs__list_t* list = &queue->lists[UVS__LEVEL_NORMAL];
  uvs__link_t* link = list->head;
  uint32_t count = 0;

  for (; link != NULL && uvs__job_state(uvs__job_at(link)) == UVS__ENDED;
       count++)
    link = uvs__list_next(list, link);

  *replies = uvs__list_cut(list, link);
  queue->length -= count;
  if (uvs__list_empty(list))
    uvs__queue_unmark(queue, UVS__LEVEL_NORMAL);
}

void uvs__queue_pop_all(uvs__queue_t* queue, uvs__list_t* jobs) {
  while (uvs__queue_levels(queue) != 0) {
    uvs__job_t* job =
        uvs__queue_pop(queue, uvs__levels_top(uvs__queue_levels(queue)));

    if (job != NULL)
      uvs__list_append(jobs, &job->link);
  }
}

bool uvs__queue_remove(uvs__queue_t* queue,
                       uvs__inbox_t* inbox,
                       uvs__job_t* job) {
  bool found;

  uvs__queue_lock(queue);
  if (inbox != NULL)
    uvs__queue_gather(queue, inbox);
  found = uvs__job_place(job) == queue->place;
  if (found) {
    uvs__queue_take_out(queue, job, job->level);
    uvs__job_set_place(job, UVS__PLACE_NONE);
  }
  uvs__queue_unlock(queue);
  return found;
}

void uvs__queue_drop_all(uvs__queue_t* queue,
                         uvs__inbox_t* inbox,
                         uvs__list_t* dropped) {
  uvs__queue_lock(queue);
  if (inbox != NULL)
    uvs__queue_gather(queue, inbox);

  for (unsigned level = 0; level < UVS__LEVELS; level++) {
    uvs__link_t* link = queue->lists[level].head;

    while (link != NULL) {
      uvs__job_t* job = uvs__job_at(link);

      link = uvs__list_next(&queue->lists[level], link);
      if (uvs__job_swap(job, UVS__QUEUED, UVS__DROPPING)) {
        uvs__queue_take_out(queue, job, job->level);
        uvs__list_append(dropped, &job->link);
      }
    }
  }
  uvs__queue_unlock(queue);
}

/* One lock at a time, so that two thieves need no order between them. */
bool uvs__queue_steal(uvs__queue_t* queue, uvs__queue_t* thief, uint32_t most) {
  uvs__list_t* from = &queue->lists[UVS__LEVEL_NORMAL];
  uvs__list_t stolen = {NULL};
  uvs__job_t* job;

  uvs__queue_lock(queue);
  if (most > (queue->length + 1) / 2)
    most = (queue->length + 1) / 2;
  for (uint32_t i = 0; i < most; i++) {
    job = uvs__job_at(from->head);
    uvs__queue_unlink(queue, job, UVS__LEVEL_NORMAL);
    uvs__job_set_place(job, UVS__PLACE_ARRIVING);
    uvs__list_prepend(&stolen, &job->link);
  }
  uvs__queue_unlock(queue);

  if (most == 0)
    return false;

  uvs__queue_lock(thief);
  while ((job = uvs__job_pop(&stolen)) != NULL)
    uvs__queue_prepend(thief, job);
  uvs__queue_unlock(thief);
  return true;
}

void uvs__queue_add_permits(uvs__queue_t* queue, int64_t permits) {
  uvs__queue_lock(queue);
  queue->free_permits += permits;
  uvs__queue_unlock(queue);
}
