#include "base/program.h"

#include <link.h>

#include "base/macros.h"

/* The layout of notes is in the System V ABI, under "Note Section". */
static void append_from_notes(struct buffer *ids, const uint8_t *notes, size_t size, size_t align)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = roundup(at + sizeof *note + note->n_namesz, align);
        if (note->n_type == NT_GNU_BUILD_ID)
            buffer_append(ids, notes + value, note->n_descsz);
        at = roundup(value + note->n_descsz, align);
    }
}

static int append_from_object(struct dl_phdr_info *object, size_t size, void *ids)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            append_from_notes(ids, (const uint8_t *)(object->dlpi_addr + segment->p_vaddr),
                              segment->p_memsz, MAX(segment->p_align, 4));
    }
    return 0;
}

void program_append_build_ids(struct buffer *ids)
{
    dl_iterate_phdr(append_from_object, ids);
}
