#include "exec/known_loops.h"

#include "base/lock.h"

static uvs__lock_t known_lock;
static uvs__list_t known_loops;

void uvs__known_loops_add(uvs__known_loop_t* entry, const uv_loop_t* uv) {
  entry->uv = uv;
  uvs__lock(&known_lock);
  uvs__list_append(&known_loops, &entry->link);
  uvs__unlock(&known_lock);
}

void uvs__known_loops_remove(uvs__known_loop_t* entry) {
  uvs__lock(&known_lock);
  uvs__list_remove(&known_loops, &entry->link);
  uvs__unlock(&known_lock);
}

bool uvs__known_loops_have(const uv_loop_t* uv) {
  uvs__link_t* link;

  uvs__lock(&known_lock);
  link = known_loops.head;
  while (link != NULL &&
         UVS__CONTAINER_OF(link, uvs__known_loop_t, link)->uv != uv)
    link = uvs__list_next(&known_loops, link);
  uvs__unlock(&known_lock);
  return link != NULL;
}
