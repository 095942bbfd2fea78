#include "flow/notice.h"

static uvs_promise_t* promise_of(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs_promise_t, link);
}

/* Polling with a timeout leaves a cancelled notice behind each time, as the
 * newest or, among several pollers, the oldest. */
static void prune(uvs__list_t* notices) {
  for (int i = 0; i < 2 && !uvs__list_empty(notices); i++) {
    uvs__link_t* link = i == 0 ? notices->head : notices->head->prev;

    if (!uvs__future_pending(&promise_of(link)->future)) {
      uvs__list_remove(notices, link);
      uvs_promise_release(promise_of(link));
    }
  }
}

int uvs__notice_add(uvs__list_t* notices, uvs_future_t** future) {
  uvs_promise_t* promise;
  int err = uvs_promise_create(&promise, future);

  if (err != 0)
    return err;

  prune(notices);
  uvs__list_append(notices, &promise->link);
  return 0;
}

void uvs__notices_settle(uvs__list_t* notices,
                         int status,
                         uvs__agenda_t* agenda) {
  uvs__link_t* link;

  while ((link = uvs__list_pop(notices)) != NULL) {
    uvs__future_settle(&promise_of(link)->future, status, agenda);
    uvs_promise_release(promise_of(link));
  }
}
