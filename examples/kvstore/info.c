#include "info.h"

#include "compaction.h"
#include "shared/program.h"
#include "store.h"
#include "writer.h"

static sds add(sds text, const char* name, unsigned long long value) {
  return allocated(sdscatfmt(text, "%s:%U\r\n", name, value));
}

void info_reply(command_t* command) {
  compaction_stats_t compaction = compaction_stats();
  uvs_service_stats_t writer;
  sds text = allocated(sdsnew("# Writer\r\n"));

  uvs_service_stats(writer_service(), &writer);
  text = add(text, "writes", writer.pushed);
  text = add(text, "groups", writer.cycles);
  text = add(text, "queue_depth", writer.queue_depth);
  text = add(text, "queue_full", writer.rejected);

  text = allocated(sdscatfmt(text,
                             "\r\n# Compaction\r\ncompaction:%s\r\n",
                             compaction_mode_names[compaction.mode]));
  text = add(text, "log_bytes", store_log_bytes());
  text = add(text, "checkpoints", compaction.checkpoints);
  text = add(text, "trims", compaction.trims);
  text = add(text, "compaction_errors", compaction.errors);
  text = add(text, "compaction_share", (unsigned) compaction.share);

  reply_bulk(command, text, sdslen(text));
  sdsfree(text);
}
