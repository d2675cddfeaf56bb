/* What `kiln tune` prints at its end. */
#ifndef KILN_COMPILER_TUNE_REPORT_H
#define KILN_COMPILER_TUNE_REPORT_H

#include "compiler/tune/campaign.h"

void campaign_print(const struct campaign *campaign, struct kiln_arena *arena);
void campaign_print_json(const struct campaign *campaign);

#endif
