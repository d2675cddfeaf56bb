#include "compiler/worker/messages.h"

#include "compiler/memory.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    MOST_BYTES = 1 << 30
};

#define T struct device
static KILN_SCHEMA(device_schema, T, //
                   KILN_FIELD(1, RECORD, T, target, &kiln_target_schema),
                   KILN_FIELD(2, KEY, T, key, NULL),  //
                   KILN_FIELD(3, U64, T, type, NULL), //
                   KILN_FIELD(4, U32, T, compute_units, NULL),
                   KILN_FIELD(5, BOOL, T, takes_il, NULL),     //
                   KILN_FIELD(6, TEXT, T, architecture, NULL), //
                   KILN_FIELD(7, TEXTS, T, probed_extensions, NULL),
                   KILN_FIELD(20, RECORDS, T, files, &kiln_driver_file_schema),
                   KILN_FIELD(21, TEXT, T, given_extensions, NULL));
#undef T

#define T struct request
static KILN_SCHEMA(request_schema, T,                     //
                   KILN_FIELD(1, U32, T, kind, NULL),     //
                   KILN_FIELD(2, KEY, T, target, NULL),   //
                   KILN_FIELD(3, TEXT, T, options, NULL), //
                   KILN_FIELD(4, RECORD, T, unit, &kiln_unit_schema),
                   KILN_FIELD(5, RECORDS, T, launches, &kiln_launch_schema),
                   KILN_FIELD(6, U32, T, finishing, NULL),
                   KILN_FIELD(7, RECORD, T, entry, &kiln_entry_schema),
                   KILN_FIELD(8, BYTES, T, binary, NULL),      //
                   KILN_FIELD(9, BYTES, T, spare, NULL),       //
                   KILN_FIELD(10, U32, T, method, NULL),       //
                   KILN_FIELD(11, TEXT, T, bundle, NULL),      //
                   KILN_FIELD(12, TEXT, T, binaries, NULL),    //
                   KILN_FIELD(13, BOOL, T, guess, NULL),       //
                   KILN_FIELD(14, U32, T, tuning_level, NULL), //
                   KILN_FIELD(15, TEXT, T, libkiln, NULL),     //
                   KILN_FIELD(16, BOOL, T, after_boot, NULL),  //
                   KILN_FIELD(17, BOOL, T, read_only, NULL),   //
                   KILN_FIELD(20, U32, T, probe_step, NULL),   //
                   KILN_FIELD(21, BYTES, T, entry.driver_code, NULL),
                   KILN_FIELD(22, BYTES, T, start_code, NULL),
                   KILN_FIELD(30, RECORDS, T, candidates, &kiln_variant_schema),
                   KILN_FIELD(31, TEXT, T, tolerance, NULL), //
                   KILN_FIELD(50, TEXT, T, family, NULL),    //
                   KILN_FIELD(51, TEXTS, T, extensions, NULL),
                   KILN_FIELD(52, RECORD, T, device, &device_schema),
                   KILN_FIELD(60, BOOL, T, wants_warnings, NULL));
#undef T

#define T struct measurement
static KILN_SCHEMA(measurement_schema, T,                  //
                   KILN_FIELD(1, U64, T, context, NULL),   //
                   KILN_FIELD(2, U64, T, first, NULL),     //
                   KILN_FIELD(3, U64, T, steady, NULL),    //
                   KILN_FIELD(4, U32, T, programs, NULL),  //
                   KILN_FIELD(5, U32, T, kernels, NULL),   //
                   KILN_FIELD(6, U32, T, launched, NULL),  //
                   KILN_FIELD(7, U32, T, guessed, NULL),   //
                   KILN_FIELD(8, TEXTS, T, results, NULL), //
                   KILN_FIELD(9, RECORDS, T, launches, &kiln_launch_schema),
                   KILN_FIELD(10, U64, T, overhead, NULL),   //
                   KILN_FIELD(11, U64, T, disk_bytes, NULL), //
                   KILN_FIELD(12, TEXTS, T, mapped, NULL));
#undef T

#define T struct finding
static KILN_SCHEMA(finding_schema, T,                         //
                   KILN_FIELD(1, BOOL, T, fixed, NULL),       //
                   KILN_FIELD(2, RANGE, T, local, NULL),      //
                   KILN_FIELD(3, U64, T, default_time, NULL), //
                   KILN_FIELD(4, U64, T, tuned_time, NULL),   //
                   KILN_FIELD(5, U64, T, search_time, NULL),  //
                   KILN_FIELD(6, TEXT, T, doubt, NULL),       //
                   KILN_FIELD(7, BOOL, T, confirmed, NULL),   //
                   KILN_FIELD(8, U32, T, winner, NULL));
#undef T

#define T struct reply
static KILN_SCHEMA(reply_schema, T,                       //
                   KILN_FIELD(1, TEXT, T, problem, NULL), //
                   KILN_FIELD(2, TEXT, T, log, NULL),     //
                   KILN_FIELD(3, BOOL, T, compile_error, NULL),
                   KILN_FIELD(4, RECORDS, T, devices, &device_schema),
                   KILN_FIELD(5, RECORD, T, entry, &kiln_entry_schema),
                   KILN_FIELD(6, BYTES, T, binary, NULL), //
                   KILN_FIELD(7, BYTES, T, spare, NULL),
                   KILN_FIELD(8, RECORD, T, measurement, &measurement_schema),
                   KILN_FIELD(9, RECORD, T, finding, &finding_schema), //
                   KILN_FIELD(20, TEXTS, T, observed, NULL),           //
                   KILN_FIELD(21, BOOL, T, untried, NULL),
                   KILN_FIELD(22, BYTES, T, entry.driver_code, NULL),
                   KILN_FIELD(23, BOOL, T, last, NULL),       //
                   KILN_FIELD(24, BOOL, T, only_plain, NULL), //
                   KILN_FIELD(25, BOOL, T, absent, NULL),     //
                   KILN_FIELD(40, U64, T, compile_time, NULL));
#undef T

static bool transfer(int channel, uint8_t *bytes, size_t size, bool sending)
{
    while (size) {
        const ssize_t moved =
            sending ? send(channel, bytes, size, MSG_NOSIGNAL) : recv(channel, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        bytes += moved;
        size -= (size_t)moved;
    }
    return true;
}

/* A message is its size, then its fields. */
static bool send_record(int channel, const struct kiln_schema *schema, const void *record)
{
    struct kiln_buffer message = {0};
    kiln_buffer_add64(&message, 0);
    kiln_fields_encode(&message, schema, record);
    must_succeed(!message.failed);
    kiln_store64(message.data, message.size - 8);
    const bool sent = transfer(channel, message.data, message.size, true);
    kiln_buffer_release(&message);
    return sent;
}

static bool receive_record(void *record, const struct kiln_schema *schema, int channel,
                           struct kiln_arena *arena)
{
    uint8_t head[8];
    if (!transfer(channel, head, sizeof head, false) || kiln_load64(head) > MOST_BYTES)
        return false;
    const size_t size = (size_t)kiln_load64(head);
    uint8_t *bytes = NEW(arena, uint8_t, size);
    return transfer(channel, bytes, size, false) &&
           kiln_fields_decode(record, schema, (struct kiln_bytes){bytes, size}, arena) == KILN_OK;
}

struct request request_copy(const struct request *request, struct kiln_arena *arena)
{
    struct kiln_buffer fields = {0};
    struct request copy;
    kiln_fields_encode(&fields, &request_schema, request);
    must_succeed(kiln_fields_decode(&copy, &request_schema, keep_buffer(&fields, arena), arena) !=
                 KILN_ERROR_MEMORY);
    return copy;
}

bool request_send(int channel, const struct request *request)
{
    return send_record(channel, &request_schema, request);
}

bool request_receive(struct request *out, int channel, struct kiln_arena *arena)
{
    return receive_record(out, &request_schema, channel, arena);
}

bool reply_send(int channel, const struct reply *reply)
{
    return send_record(channel, &reply_schema, reply);
}

bool reply_receive(struct reply *out, int channel, struct kiln_arena *arena)
{
    return receive_record(out, &reply_schema, channel, arena);
}
