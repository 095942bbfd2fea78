#include "exec/queue.h"

#include "os/cpu.h"

static void mark_level(uvs__queue_t* queue, unsigned level) {
  unsigned levels = uvs__queue_levels(queue);

  /* Sequentially consistent: see inbox.h. */
  if (!(levels & UVS__LEVEL_BIT(level)))
    atomic_store(&queue->levels, (uint8_t) (levels | UVS__LEVEL_BIT(level)));
}

static inline void take_in(uvs__queue_t* queue, uvs__job_t* job) {
  uvs__job_set_place(job, queue->place);
  queue->length++;
  mark_level(queue, job->level);
}

void uvs__queue_append(uvs__queue_t* queue, uvs__job_t* job) {
  uvs__list_append(&queue->lists[job->level], &job->link);
  take_in(queue, job);
}

void uvs__queue_prepend(uvs__queue_t* queue, uvs__job_t* job) {
  uvs__list_prepend(&queue->lists[job->level], &job->link);
  take_in(queue, job);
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

void uvs__queue_pop_answers(uvs__queue_t* queue, uvs__list_t* answers) {
  uvs__list_t* list = &queue->lists[UVS__LEVEL_NORMAL];
  uvs__link_t* link = list->head;
  uint32_t count = 0;

  for (; link != NULL && uvs__job_state(uvs__job_at(link)) == UVS__ENDED;
       count++)
    link = uvs__list_next(list, link);

  *answers = uvs__list_cut(list, link);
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

  uvs__lock(&queue->lock);
  if (inbox != NULL)
    uvs__queue_gather(queue, inbox);
  found = uvs__job_place(job) == queue->place;
  if (found) {
    uvs__queue_take_out(queue, job, job->level);
    uvs__job_set_place(job, UVS__PLACE_LOOSE);
  }
  uvs__unlock(&queue->lock);
  return found;
}

void uvs__queue_claim(uvs__queue_t* queue,
                      uvs__inbox_t* inbox,
                      uvs__list_t* claimed) {
  uvs__lock(&queue->lock);
  if (inbox != NULL)
    uvs__queue_gather(queue, inbox);

  for (unsigned level = 0; level < UVS__LEVELS; level++) {
    uvs__link_t* link = queue->lists[level].head;

    while (link != NULL) {
      uvs__job_t* job = uvs__job_at(link);

      link = uvs__list_next(&queue->lists[level], link);
      if (uvs__job_swap(job, UVS__QUEUED, UVS__DROPPING)) {
        uvs__queue_take_out(queue, job, job->level);
        uvs__list_append(claimed, &job->link);
      }
    }
  }
  uvs__unlock(&queue->lock);
}

/* One lock at a time, so that two thieves need no order between them. */
bool uvs__queue_steal(uvs__queue_t* victim,
                      uvs__queue_t* thief,
                      uint32_t most) {
  uvs__list_t* from = &victim->lists[UVS__LEVEL_NORMAL];
  uvs__list_t loot = {NULL};
  uvs__job_t* job;

  uvs__lock(&victim->lock);
  if (most > (victim->length + 1) / 2)
    most = (victim->length + 1) / 2;
  for (uint32_t i = 0; i < most; i++) {
    job = uvs__job_at(from->head);
    uvs__queue_unlink(victim, job, UVS__LEVEL_NORMAL);
    uvs__job_set_place(job, UVS__PLACE_ARRIVING);
    uvs__list_prepend(&loot, &job->link);
  }
  uvs__unlock(&victim->lock);

  if (most == 0)
    return false;

  uvs__lock(&thief->lock);
  while ((job = uvs__job_pop(&loot)) != NULL)
    uvs__queue_prepend(thief, job);
  uvs__unlock(&thief->lock);
  return true;
}
