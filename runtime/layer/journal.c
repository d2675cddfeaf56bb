/*
 * An event is a mark, a size, a checksum and its fields. Writers share no lock: each adds an event
 * in one append, or in room that it has reserved in the memory with one atomic step. A writer may
 * die in between, so a reader trusts no byte: it passes over what is not sound, up to the next
 * sound event.
 */
#include "runtime/layer/journal.h"

#include "cache/bundle/format.h"
#include "cache/file.h"
#include "cache/temporary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

/* An event is this mark, the size and the checksum of its fields, then the fields. */
static const uint8_t mark[] = {0x89, 'K', 'J', 1};

enum {
    HEAD_SIZE = sizeof mark,
    HEAD_CHECKSUM = HEAD_SIZE + 4,
    HEAD_BYTES = HEAD_CHECKSUM + KILN_CHECKSUM_BYTES
};

#define T struct kiln_event
static KILN_SCHEMA(event_schema, T,                          //
                   KILN_FIELD(1, U32, T, kind, NULL),        //
                   KILN_FIELD(2, U32, T, reason, NULL),      //
                   KILN_FIELD(3, U64, T, nanoseconds, NULL), //
                   KILN_FIELD(4, TEXT, T, text, NULL),       //
                   KILN_FIELD(5, KEY, T, source, NULL),      //
                   KILN_FIELD(6, KEY, T, variant, NULL),     //
                   KILN_FIELD(7, TEXT, T, kernels, NULL),
                   KILN_FIELD(8, RECORD, T, launch, &kiln_launch_schema),
                   KILN_FIELD(9, BYTES, T, module, NULL), //
                   KILN_FIELD(10, U32, T, form, NULL),    //
                   KILN_FIELD(11, BOOL, T, object, NULL),
                   KILN_FIELD(12, RECORDS, T, constants, &kiln_constant_schema),
                   KILN_FIELD(13, BYTES, T, inputs, NULL), //
                   KILN_FIELD(14, BOOL, T, failed, NULL),  //
                   KILN_FIELD(15, TEXT, T, program, NULL), //
                   KILN_FIELD(16, TEXT, T, application, NULL),
                   KILN_FIELD(20, U32, T, process, NULL));
#undef T

static bool encode(struct kiln_buffer *bytes, const struct kiln_event *event)
{
    kiln_buffer_extend(bytes, HEAD_BYTES);
    kiln_fields_encode(bytes, &event_schema, event);
    if (bytes->failed)
        return false;
    const struct kiln_bytes fields = {bytes->data + HEAD_BYTES, bytes->size - HEAD_BYTES};
    memcpy(bytes->data, mark, sizeof mark);
    kiln_store32(bytes->data + HEAD_SIZE, (uint32_t)fields.size);
    kiln_store64(bytes->data + HEAD_CHECKSUM, kiln_checksum(fields, 0));
    return true;
}

static bool append(const char *path, const struct kiln_event *event)
{
    /* Opened each time: a program may close descriptors that it does not know, and reuse them. */
    const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return false;
    struct kiln_buffer bytes = {0};
    const bool written = encode(&bytes, event) && kiln_file_write(fd, bytes.data, bytes.size);
    kiln_buffer_release(&bytes);
    return !close(fd) && written;
}

bool kiln_journal_append(const char *path, const struct kiln_event *event)
{
    struct stat info;
    if (!path)
        return false;
    if (append(path, event))
        return true;
    if (!lstat(path, &info) && S_ISREG(info.st_mode) && (info.st_mode & 0777) == KILN_JOURNAL_MODE)
        chmod(path, KILN_JOURNAL_INCOMPLETE_MODE);
    return false;
}

static struct kiln_journal_memory *map_memory(const char *journal)
{
    struct kiln_journal_memory *memory;
    char link[PATH_MAX];
    struct stat info;
    if (snprintf(link, sizeof link, "%s" KILN_JOURNAL_MEMORY_SUFFIX, journal) >= (int)sizeof link ||
        stat(link, &info) || !S_ISREG(info.st_mode) || info.st_size != sizeof *memory)
        return NULL;
    const int fd = open(link, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    memory = mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (memory == MAP_FAILED)
        return NULL;
    if (!strncmp(memory->journal, journal, sizeof memory->journal))
        return memory;
    munmap(memory, sizeof *memory);
    return NULL;
}

static struct kiln_journal_memory *attach_segment(const char *journal, const char *variable)
{
    struct kiln_journal_memory *memory;
    char name[sizeof KILN_RECORD_JOURNAL KILN_JOURNAL_SEGMENT_SUFFIX];
    snprintf(name, sizeof name, "%s" KILN_JOURNAL_SEGMENT_SUFFIX, variable);
    const char *text = secure_getenv(name);
    const int id = text ? (int)strtol(text, NULL, 10) : -1;
    struct shmid_ds info;
    if (id < 0 || shmctl(id, IPC_STAT, &info) || info.shm_segsz != sizeof *memory ||
        (memory = shmat(id, NULL, 0)) == MAP_FAILED)
        return NULL;
    if (!strncmp(memory->journal, journal, sizeof memory->journal))
        return memory;
    shmdt(memory);
    return NULL;
}

/* Memory that is offered and out of reach is on another host, or in another container. */
static void move_if_elsewhere(struct kiln_journal *journal)
{
    char path[PATH_MAX];
    struct stat info;
    if (snprintf(path, sizeof path, "%s" KILN_JOURNAL_MEMORY_SUFFIX, journal->path) >=
            (int)sizeof path ||
        lstat(path, &info))
        return;
    path[kiln_base_name(path) - path] = 0;
    struct kiln_temporary own;
    if (!kiln_temporary_make(&own, KILN_TEMPORARY_FILE, path, KILN_JOURNAL_MODE))
        return;
    fchmod(own.fd, KILN_JOURNAL_MODE); /* whatever the umask */
    kiln_system_close(own.fd);
    free(journal->path);
    journal->path = own.path;
}

bool kiln_journal_join(struct kiln_journal *out, const char *variable)
{
    const char *path = secure_getenv(variable);
    out->path = path ? strdup(path) : NULL;
    out->memory = out->path ? map_memory(path) : NULL;
    if (out->path && !out->memory)
        move_if_elsewhere(out);
    struct stat info;
    if (out->path && !out->memory && lstat(out->path, &info))
        out->memory = attach_segment(path, variable);
    return kiln_journal_add(out, &(struct kiln_event){.kind = KILN_EVENT_STARTED});
}

static bool add_to_memory(struct kiln_journal_memory *memory, const struct kiln_event *event)
{
    struct kiln_buffer bytes = {0};
    bool fits = encode(&bytes, event);
    unsigned start = memory->used;
    do
        fits = fits && start + bytes.size <= sizeof memory->events;
    while (fits &&
           !atomic_compare_exchange_weak(&memory->used, &start, start + (unsigned)bytes.size));
    if (fits)
        memcpy(memory->events + start, bytes.data, bytes.size);
    kiln_buffer_release(&bytes);
    return fits;
}

bool kiln_journal_add(struct kiln_journal *journal, const struct kiln_event *event)
{
    struct kiln_journal_memory *memory = journal->memory;
    if (!memory)
        return kiln_journal_append(journal->path, event);
    /* At a build the driver opens files too. At a launch it may need none, so that may be fatal. */
    const bool of_launch = event->kind == KILN_EVENT_LAUNCH || event->kind == KILN_EVENT_EXCESS;
    if (of_launch && add_to_memory(memory, event))
        return true;
    if (!journal->cut_off && append(journal->path, event))
        return true;
    journal->cut_off = true;
    if (add_to_memory(memory, event))
        return true;
    memory->incomplete = true;
    return false;
}

/* The size of the event at the front, or 0 if there is no sound one. */
static size_t read_event(struct kiln_event *out, struct kiln_bytes rest, struct kiln_arena *arena)
{
    if (rest.size < HEAD_BYTES || memcmp(rest.data, mark, sizeof mark))
        return 0;
    const struct kiln_bytes fields = {rest.data + HEAD_BYTES, kiln_load32(rest.data + HEAD_SIZE)};
    if (fields.size > rest.size - HEAD_BYTES ||
        kiln_checksum(fields, 0) != kiln_load64(rest.data + HEAD_CHECKSUM) ||
        kiln_fields_decode(out, &event_schema, fields, arena) != KILN_OK)
        return 0;
    return HEAD_BYTES + fields.size;
}

bool kiln_journal_next(struct kiln_event *out, struct kiln_bytes *rest, bool *damaged,
                       struct kiln_arena *arena)
{
    while (rest->size) {
        const size_t size = read_event(out, *rest, arena), step = size ? size : 1;
        *rest = (struct kiln_bytes){rest->data + step, rest->size - step};
        if (size)
            return true;
        *damaged = true;
    }
    return false;
}
