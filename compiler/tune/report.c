#include "compiler/tune/report.h"

#include "compiler/print.h"
#include "compiler/worker/devices.h"
#include "runtime/tensor/profile.h"

static const char *const state_names[ITEM_STATES] = {[ITEM_LEFT] = "left",
                                                     [ITEM_TUNED] = "tuned",
                                                     [ITEM_STORED] = "stored",
                                                     [ITEM_SKIPPED] = "skipped",
                                                     [ITEM_FAILED] = "failed"};

static void print_item(const struct item *item, struct kiln_arena *arena)
{
    const struct kiln_result *result = &item->result;
    const char *label = item_label(item, arena);
    const struct short_text before = format_time((double)result->default_nanoseconds / 1e9);
    const struct kiln_range_text local = kiln_range_to_text(&result->tuning.local);
    if (item->reason)
        print_line("  %s: %s: %s", label, state_names[item->state], item->reason);
    else if (result->tuned_nanoseconds == result->default_nanoseconds)
        print_line("  %s: keeps its default (%s), %s", label, local.text, before.text);
    else
        print_line("  %s: %s takes %s, down from %s", label, local.text,
                   format_time((double)result->tuned_nanoseconds / 1e9).text, before.text);
}

void campaign_print(const struct campaign *campaign, struct kiln_arena *arena)
{
    const struct agenda agenda = campaign->agenda;
    const struct device *device = NULL;
    KILN_EACH (const struct item, item, agenda) {
        if (item->state == ITEM_LEFT)
            continue;
        if (item->device != device)
            print_line("%s", target_label(&(device = item->device)->target, arena));
        print_item(item, arena);
    }
    const size_t left = agenda_count(agenda, ITEM_LEFT);
    print_line("%s: %zu tuned, %zu stored, %zu skipped, %zu failed, %zu left%s", campaign->path,
               agenda_count(agenda, ITEM_TUNED), agenda_count(agenda, ITEM_STORED),
               agenda_count(agenda, ITEM_SKIPPED), agenda_count(agenda, ITEM_FAILED), left,
               left && campaign->level != KILN_TUNING_NONE ? "; run it again to go on" : "");
}

static json_t *json_seconds(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / 1e9);
}

static json_t *json_item(const struct item *item)
{
    const struct kiln_result *result = &item->result;
    json_t *object = must(json_pack(
        "{so so so so so so so ss}", "platform_name", json_text(result->tuning.platform_name),
        "device_name", json_text(result->tuning.device_name), "program",
        json_text(item->variant->program), "options", json_text(item->variant->options), "kernel",
        json_text(item->launch->kernel), "global", json_range(&item->launch->global), "default",
        json_range(&item->launch->local), "state", state_names[item->state]));
    if (item->reason)
        json_object_set_new(object, "reason", json_text(item->reason));
    if (item->state != ITEM_TUNED && item->state != ITEM_STORED)
        return object;
    const struct kiln_range local = kiln_size_to_range(kiln_size_of_range(&result->tuning.local),
                                                       item->launch->global.dimensions);
    json_object_update_new(object,
                           json_pack("{so ss so so so}", "local", json_range(&local), "level",
                                     kiln_level_text(result->level), "default_seconds",
                                     json_seconds(result->default_nanoseconds), "tuned_seconds",
                                     json_seconds(result->tuned_nanoseconds), "search_seconds",
                                     json_seconds(item->search_nanoseconds)));
    return object;
}

void campaign_print_json(const struct campaign *campaign)
{
    json_t *launches = json_array();
    KILN_EACH (const struct item, item, campaign->agenda)
        json_array_append_new(launches, json_item(item));
    print_json(json_pack("{so so}", "output", json_text(campaign->path), "launches", launches));
}
