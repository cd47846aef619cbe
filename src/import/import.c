#include "import/import.h"

#include "import/archive/models.h"
#include "import/side_files/resolver.h"
#include "import/texture/texture.h"

bool import_read(const struct source *source, struct builder *builder, struct error *err)
{
    struct bundle bundle = {0};
    struct texture_cache textures = {0};
    struct source opened = *source;
    opened.textures = &textures;
    bool ok = bundle_open(&bundle, &opened, err);
    /* An archive is complete in itself, even when it lies in a folder. */
    struct upload_resolver upload = {0};
    if (!opened.resolver || archive_is_zip(source->model.bytes))
        upload_resolver_init(&upload, &opened);
    ok = ok && models_read(&bundle, &opened, builder, err);
    upload_resolver_finish(&upload);
    texture_cache_finish(&textures);
    bundle_finish(&bundle);
    return ok;
}

bool import_asset(const struct source *source, struct blob *sealed, struct error *err)
{
    struct builder *builder = builder_create(source->limits->max_triangles);
    if (source->to_keep)
        builder_add_levels(builder);
    bool ok = import_read(source, builder, err) &&
              (!source->dry_run || fail(err, ERR_MODEL_EMPTY, "a dry run makes no mesh")) &&
              builder_write(builder, sealed, err);
    builder_destroy(builder);
    return ok;
}
