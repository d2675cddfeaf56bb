#include "compiler/drivers/elf.h"

#include <gelf.h>

static char *copy_bytes(struct kiln_bytes bytes, struct kiln_arena *arena)
{
    char *copy = NEW(arena, char, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

static const char *name_at(const struct elf_file *file, size_t table, uint64_t offset)
{
    if (table >= file->sections.count)
        return "";
    const struct kiln_bytes names = file->sections.items[table].contents;
    const bool ended = names.size && !names.data[names.size - 1];
    return ended && offset < names.size ? (const char *)names.data + offset : "";
}

/* By their headers alone, since Intel's CPU runtime gives sections with contents the type NULL. */
static bool read_sections(struct elf_file *file, Elf *elf, struct kiln_arena *arena)
{
    const size_t header_size = file->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    const size_t size = file->bytes.size;
    size_t count, names;
    if (elf_getshdrnum(elf, &count) || elf_getshdrstrndx(elf, &names) || !count ||
        file->table_offset > size || count > (size - file->table_offset) / header_size)
        return false;
    GElf_Shdr *headers = NEW(arena, GElf_Shdr, count);
    file->sections.items = NEW(arena, struct elf_section, count);
    file->sections.count = count;
    uint64_t total = 0; /* sections do not overlap, so the work on them is linear */
    for (size_t i = 1; i < count; i++) {
        GElf_Shdr *header = &headers[i];
        if (!gelf_getshdr(elf_getscn(elf, i), header))
            return false;
        struct elf_section *section = &file->sections.items[i];
        *section = (struct elf_section){.type = header->sh_type, .size = header->sh_size};
        if (header->sh_offset <= size && header->sh_size <= size - header->sh_offset &&
            header->sh_type != SHT_NOBITS)
            section->contents =
                (struct kiln_bytes){file->bytes.data + header->sh_offset, (size_t)header->sh_size};
        else if (header->sh_type != SHT_NOBITS && header->sh_type < SHT_LOPROC)
            return false; /* a vendor's own type may take no room */
        total += header->sh_type < SHT_LOPROC ? section->contents.size : 0;
    }
    for (size_t i = 0; i < count; i++)
        file->sections.items[i].name = name_at(file, names, headers[i].sh_name);
    return total <= 2 * (uint64_t)size;
}

static void read_symbols(struct elf_file *file, Elf_Scn *section, struct kiln_arena *arena)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!data || !gelf_getshdr(section, &header))
        return;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = name_at(file, header.sh_link, symbol.st_name);
        PUSH(arena, file->symbols, (struct elf_symbol){name, symbol.st_size});
    }
}

static void read_notes(struct elf_file *file, Elf_Scn *section, struct kiln_arena *arena)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Nhdr note;
    size_t owner, contents;
    for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &owner, &contents));) {
        const uint8_t *bytes = data->d_buf;
        const struct kiln_bytes name = {bytes + owner, note.n_namesz};
        const struct kiln_bytes value = {bytes + contents, note.n_descsz};
        PUSH(arena, file->notes,
             (struct elf_note){copy_bytes(name, arena),
                               note.n_type,
                               {(const uint8_t *)copy_bytes(value, arena), value.size}});
    }
}

bool elf_read(struct elf_file *out, struct kiln_bytes bytes, struct kiln_arena *arena)
{
    char *copy = copy_bytes(bytes, arena);
    *out = (struct elf_file){.bytes = bytes};
    if (bytes.size > EI_VERSION)
        copy[EI_VERSION] = EV_CURRENT; /* Intel's CPU runtime leaves it 0 */
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(copy, bytes.size);
    GElf_Ehdr header;
    bool sound = elf && gelf_getehdr(elf, &header);
    if (sound) {
        out->wide = header.e_ident[EI_CLASS] == ELFCLASS64;
        out->table_offset = header.e_shoff;
        sound = read_sections(out, elf, arena);
    }
    for (size_t i = 1; sound && i < out->sections.count; i++) {
        const uint32_t type = out->sections.items[i].type;
        if (type == SHT_SYMTAB && !out->symbols.count)
            read_symbols(out, elf_getscn(elf, i), arena);
        else if (type == SHT_NOTE)
            read_notes(out, elf_getscn(elf, i), arena);
    }
    elf_end(elf);
    return sound;
}

const struct elf_section *elf_find_section(const struct elf_file *file, const char *name)
{
    KILN_EACH (const struct elf_section, section, file->sections)
        if (!strcmp(section->name, name))
            return section;
    return NULL;
}

/* With their relocations. Frames say nothing of the source, and every cubin has them. */
static bool is_debug_information(const char *name)
{
    static const char *const starts[] = {".debug_",       ".zdebug_",      ".nv_debug",
                                         ".rel.debug_",   ".rel.nv_debug", ".rela.debug_",
                                         ".rela.nv_debug"};
    if (!strncmp(name, ".nv.merc", strlen(".nv.merc")))
        name += strlen(".nv.merc"); /* a cubin's second copy, from Blackwell on */
    for (size_t i = 0; i < KILN_COUNT(starts); i++)
        if (!strncmp(name, starts[i], strlen(starts[i])))
            return !strstr(name, "debug_frame");
    return false;
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    for (; starts && *starts; starts++)
        if (!strncmp(name, *starts, strlen(*starts)))
            return true;
    return false;
}

struct kiln_bytes elf_strip(const struct elf_file *file, const char *const *others,
                            struct kiln_arena *arena)
{
    uint8_t *copy = (uint8_t *)copy_bytes(file->bytes, arena);
    for (size_t i = 1; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (!section->contents.size ||
            !(is_debug_information(section->name) || starts_with_any(section->name, others)))
            continue;
        memset(copy + (section->contents.data - file->bytes.data), 0, section->contents.size);
        uint8_t *headers = copy + file->table_offset;
        if (file->wide)
            kiln_store64(headers + i * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size), 0);
        else
            kiln_store32(headers + i * sizeof(Elf32_Shdr) + offsetof(Elf32_Shdr, sh_size), 0);
    }
    return (struct kiln_bytes){copy, file->bytes.size};
}
