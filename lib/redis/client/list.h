/* A circular, doubly linked list, whose links lie inside its items. */
#ifndef UVS_REDIS_CLIENT_LIST_H
#define UVS_REDIS_CLIENT_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct uvs__redis_link_s {
  struct uvs__redis_link_s* previous;
  struct uvs__redis_link_s* next;
  void* item; /* NULL in the list's own link, so a walk ends there */
} uvs__redis_link_t;

typedef uvs__redis_link_t uvs__redis_list_t;

static inline void uvs__redis_list_init(uvs__redis_list_t* list) {
  *list = (uvs__redis_list_t){.previous = list, .next = list};
}

/* The first item, or NULL. */
static inline void* uvs__redis_list_first(const uvs__redis_list_t* list) {
  return list->next->item;
}

/* The item after the one that has this link, or NULL. */
static inline void* uvs__redis_list_next(const uvs__redis_link_t* link) {
  return link->next->item;
}

/* The item before it, or NULL. Before the list's own link is its last item. */
static inline void* uvs__redis_list_previous(const uvs__redis_link_t* link) {
  return link->previous->item;
}

static inline void uvs__redis_list_append(uvs__redis_list_t* list,
                                          uvs__redis_link_t* link,
                                          void* item) {
  *link = (uvs__redis_link_t){list->previous, list, item};
  list->previous->next = link;
  list->previous = link;
}

static inline void uvs__redis_list_remove(uvs__redis_link_t* link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
}

#endif
