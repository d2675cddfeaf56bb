#include "compiler/cache/summary.h"

#include "compiler/cache/entries.h"
#include "compiler/memory.h"
#include "runtime/core/local/learned.h"
#include "runtime/layer/learn/work_queue.h"

static void add_entry(struct cache_summary *summary, const struct kiln_local_file *file)
{
    struct kiln_arena arena = {0};
    const struct kiln_learning stored = kiln_learning_open(summary->local, file->key, &arena);
    summary->entries++;
    summary->bytes += file->size;
    if (!stored.bundle)
        summary->failed++;
    else if (!kiln_entry_has_binary(&stored.entry) && !stored.entry.failure)
        ++*(kiln_learning_is_over(&stored) ? &summary->failed : &summary->waiting);
    kiln_bundle_close(stored.bundle);
    kiln_arena_release(&arena);
}

kiln_status cache_summarise(struct cache_summary *out, const struct kiln_local *local,
                            kiln_error **error)
{
    *out = (struct cache_summary){local, .busy = kiln_work_queue_is_busy(local)};
    struct kiln_arena arena = {0};
    struct kiln_local_files files;
    const kiln_status status = cache_list(&files, local, &arena, error);
    KILN_EACH (const struct kiln_local_file, file, files)
        add_entry(out, file);
    kiln_arena_release(&arena);
    return status;
}

void cache_summary_print(const struct cache_summary *summary)
{
    print_line("\nYour cache, %s", summary->local->folder);
    print_line("  holds   %zu entr%s, %s of %s", summary->entries,
               summary->entries == 1 ? "y" : "ies", format_size(summary->bytes).text,
               format_size(summary->local->limit).text);
    if (summary->waiting)
        print_line("  to do   %zu to build: %s", summary->waiting,
                   summary->busy ? "a background job is waiting or at work"
                                 : "`kiln cache finish` does that now");
    else if (summary->busy)
        print_line("  to do   a background job is waiting or at work");
    if (summary->failed)
        print_line("  failed  %zu: `kiln cache` says why", summary->failed);
}

json_t *cache_summary_json(const struct cache_summary *summary)
{
    return must(json_pack("{so sI sI sI sI sI sb}", "folder", json_text(summary->local->folder),
                          "entry_count", (json_int_t)summary->entries, //
                          "size", (json_int_t)summary->bytes,          //
                          "limit", (json_int_t)summary->local->limit,  //
                          "waiting", (json_int_t)summary->waiting,     //
                          "failed", (json_int_t)summary->failed,       //
                          "learning", summary->busy));
}
