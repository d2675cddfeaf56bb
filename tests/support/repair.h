/* Makes the checksums of a changed bundle hold again, so that a reader gets past them. */
#ifndef KILN_TESTS_SUPPORT_REPAIR_H
#define KILN_TESTS_SUPPORT_REPAIR_H

#include <stddef.h>
#include <stdint.h>

/* For either format. An item's row that starts with a zero byte stays as it is. */
void repair_checksums(uint8_t *bytes, size_t size);

#endif
