/* 3MF: a ZIP of XML parts. Every part is read and checked before anything is placed. */
#include "import/archive/archive.h"
#include "import/side_files/resolver.h"
#include "import/threemf/assemble.h"
#include "import/threemf/model.h"
#include "import/threemf/negative.h"
#include "import/threemf/print_job.h"
#include "import/threemf/segmentation.h"
#include "import/threemf/slicer/slicer.h"

static enum match match(struct bytes bytes)
{
    return archive_is_3mf(bytes) ? MATCH_CERTAIN : MATCH_NONE;
}

/* Reading one part may queue more. */
static bool read_models(struct document *document, struct error *err)
{
    if (!package_find_root(&document->package, &document->root, err))
        return false;
    document_queue_part(document, document->root);
    for (size_t i = 0; i < BUFFER_COUNT(&document->queued, uint32_t); i++)
        if (!model_read(document, BUFFER_ITEMS(&document->queued, uint32_t)[i], err))
            return false;
    builder_set_unit(document->builder, document->units[document->root] / 1000);
    if (document->left_out)
        builder_warn(document->builder, "shapes from the 3MF %s extension are not drawn",
                     document->left_out);
    return true;
}

static bool build_document(struct document *document, struct error *err)
{
    if (print_job_is_all_there_is(document))
        return print_job_build(document, err);
    slicer_read_project(document);
    if (!segmentation_apply(document, err))
        return false;
    negative_subtract(document);
    return assemble_build(document, err);
}

static bool read_package(const struct source *source, struct builder *builder, struct error *err)
{
    struct archive_files files = {0};
    bool ok = archive_unpack(&files, source->model.bytes, source->limits, err);
    struct source parts = *source;
    parts.side_files = ARCHIVE_FILES(&files);
    parts.side_file_count = ARCHIVE_COUNT(&files);
    struct upload_resolver resolver;
    upload_resolver_init(&resolver, &parts);
    struct document document;
    document_init(&document, &parts, builder);
    ok = ok && read_models(&document, err) && build_document(&document, err);
    document_finish(&document);
    upload_resolver_finish(&resolver);
    archive_files_finish(&files);
    return ok;
}

const struct reader threemf_reader = {"3mf", "3MF", AXIS_Z, match, read_package};
