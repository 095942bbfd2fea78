/* An intrusive, circular, doubly-linked list. Its head is one pointer, so a
 * zeroed list is empty and a large array of lists stays small. */
#ifndef UVS_BASE_LIST_H
#define UVS_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define UVS__ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define UVS__CONTAINER_OF(ptr, type, member) \
  ((type*) (void*) (((char*) (ptr)) - offsetof(type, member)))

typedef struct uvs__link_s {
  struct uvs__link_s* next;
  struct uvs__link_s* prev; /* NULL while it is in no list */
} uvs__link_t;

typedef struct {
  uvs__link_t* head;
} uvs__list_t;

static inline bool uvs__linked(const uvs__link_t* link) {
  return link->prev != NULL;
}

static inline bool uvs__list_empty(const uvs__list_t* list) {
  return list->head == NULL;
}

/* NULL after the last link. */
static inline uvs__link_t* uvs__list_next(const uvs__list_t* list,
                                          const uvs__link_t* link) {
  return link->next == list->head ? NULL : link->next;
}

/* The body must not remove `link`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is a name to declare. */
#define UVS__LIST_FOREACH(link, list)                  \
  for (uvs__link_t* link = (list)->head; link != NULL; \
       link = uvs__list_next(list, link))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void uvs__list_append(uvs__list_t* list, uvs__link_t* link) {
  uvs__link_t* head = list->head;

  if (head == NULL) {
    link->next = link;
    link->prev = link;
    list->head = link;
    return;
  }

  link->next = head;
  link->prev = head->prev;
  head->prev->next = link;
  head->prev = link;
}

static inline void uvs__list_prepend(uvs__list_t* list, uvs__link_t* link) {
  uvs__list_append(list, link);
  list->head = link;
}

static inline void uvs__list_remove(uvs__list_t* list, uvs__link_t* link) {
  if (list->head == link)
    list->head = uvs__list_next(list, link);

  link->prev->next = link->next;
  link->next->prev = link->prev;
  link->prev = NULL;
}

/* Removes the first link; NULL if there is none. */
static inline uvs__link_t* uvs__list_pop(uvs__list_t* list) {
  uvs__link_t* link = list->head;

  if (link != NULL)
    uvs__list_remove(list, link);

  return link;
}

/* Removes all that comes before `link`, which is NULL for the end. */
static inline uvs__list_t uvs__list_cut(uvs__list_t* list, uvs__link_t* link) {
  uvs__list_t front = {link != list->head ? list->head : NULL};

  if (link != NULL && front.head != NULL) {
    uvs__link_t* last = front.head->prev;

    front.head->prev = link->prev;
    link->prev->next = front.head;
    link->prev = last;
    last->next = link;
  }

  list->head = link;
  return front;
}

/* Moves all of `from` to the end of `to`. */
static inline void uvs__list_splice(uvs__list_t* to, uvs__list_t* from) {
  uvs__link_t* first = from->head;
  uvs__link_t* last;

  if (first == NULL)
    return;

  from->head = NULL;
  if (to->head == NULL) {
    to->head = first;
    return;
  }

  last = first->prev;
  first->prev = to->head->prev;
  first->prev->next = first;
  last->next = to->head;
  to->head->prev = last;
}

#endif
