#include "import/obj/mtl.h"

#include <strings.h>

#include "base/macros.h"
#include "import/obj/mtl_material.h"

#define MTL_EXTENSION ".mtl"

static const struct {
    const char *keyword;
    enum mtl_slot slot;
} map_keywords[] = {
    {"map_kd", SLOT_COLOR},     {"map_d", SLOT_OPACITY},   {"map_opacity", SLOT_OPACITY},
    {"norm", SLOT_NORMAL},      {"map_kn", SLOT_NORMAL},   {"map_normal", SLOT_NORMAL},
    {"bump", SLOT_BUMP},        {"map_bump", SLOT_BUMP},   {"map_ke", SLOT_EMISSION},
    {"map_pr", SLOT_ROUGHNESS}, {"map_pm", SLOT_METALLIC},
};

/* Keeps the first `kept` of up to three numbers, and returns how many there were. */
static size_t read_numbers(struct scanner *text, double *values, size_t kept)
{
    size_t count = 0;
    for (double value; count < 3 && scanner_number(text, &value); count++)
        if (count < kept && isfinite(value))
            values[count] = value;
    return count;
}

static void read_color(struct scanner *text, double rgb[3])
{
    if (read_numbers(text, rgb, 3) == 1)
        rgb[1] = rgb[2] = rgb[0];
}

/* False when the word is no option, and so starts the file's name. */
static bool read_option(struct scanner *text, struct mtl_map *map)
{
    struct word option = scanner_word(text);
    if (word_is(option, "-s"))
        read_numbers(text, map->scale, 2);
    else if (word_is(option, "-o"))
        read_numbers(text, map->offset, 2);
    else if (word_is(option, "-bm"))
        scanner_number(text, &map->strength);
    else if (word_is(option, "-clamp"))
        map->clamp = word_is(scanner_word(text), "on");
    else if (word_is(option, "-t") || word_is(option, "-mm") || word_is(option, "-boost") ||
             word_is(option, "-texres"))
        read_numbers(text, NULL, 0);
    else if (word_is(option, "-blendu") || word_is(option, "-blendv") || word_is(option, "-cc") ||
             word_is(option, "-imfchan") || word_is(option, "-type") ||
             word_is(option, "-colorspace"))
        scanner_word(text);
    else
        return false;
    return true;
}

static bool read_options(struct scanner *text, struct mtl_map *map)
{
    const char *start = text->at;
    for (struct scanner ahead = *text; read_option(&ahead, map);)
        *text = ahead;
    return text->at != start;
}

/* The name may have spaces in it, and options on either side. */
static struct mtl_map read_map(struct scanner *text)
{
    struct mtl_map map = {.scale = {1, 1}, .strength = 1};
    read_options(text, &map);
    struct word first = scanner_word(text), last = first;
    for (struct word word; !read_options(text, &map) && (word = scanner_word(text)).length;)
        last = word;
    map.path =
        word_unquote((struct word){first.text, (size_t)(last.text - first.text) + last.length});
    return map;
}

static void read_property(struct scanner *text, struct word keyword, struct mtl_material *material)
{
    const struct {
        const char *keyword;
        double *value;
        bool is_color;
    } properties[] = {
        {"kd", material->kd, true},         {"ks", material->ks, true},
        {"ke", material->ke, true},         {"d", &material->d, false},
        {"tr", &material->tr, false},       {"ns", &material->ns, false},
        {"pr", &material->pr, false},       {"pm", &material->pm, false},
        {"illum", &material->illum, false}, {"ni", &material->ni, false},
    };
    for (size_t i = 0; i < LENGTH(properties); i++) {
        if (!word_is(keyword, properties[i].keyword))
            continue;
        if (properties[i].is_color)
            read_color(text, properties[i].value);
        else
            read_numbers(text, properties[i].value, 1);
    }
    for (size_t i = 0; i < LENGTH(map_keywords); i++)
        if (word_is(keyword, map_keywords[i].keyword))
            material->maps[map_keywords[i].slot] = read_map(text);
}

/* Returns the material of that name, adding it if it is new. Its `file` is NULL until a file
 * defines it. */
static struct mtl_material *find_material(struct mtl_library *library, struct word name)
{
    name = word_unquote(name);
    size_t index = word_number(&library->names, name);
    if (index == BUFFER_COUNT(&library->materials, struct mtl_material))
        *BUFFER_PUSH(&library->materials, struct mtl_material) =
            (struct mtl_material){.name = name};
    return &BUFFER_ITEMS(&library->materials, struct mtl_material)[index];
}

/* Exporters name themselves in the comment at the top of the file. */
static enum mtl_dialect detect_dialect(struct bytes bytes)
{
    size_t size = MIN(bytes.size, 256);
    const uint8_t *first = memmem(bytes.data, size, "newmtl", 6);
    size = first ? (size_t)(first - bytes.data) : size;
    if (memmem(bytes.data, size, "# Blender", 9))
        return DIALECT_BLENDER;
    return memmem(bytes.data, size, "SketchUp", 8) || memmem(bytes.data, size, "3ds Max", 7)
               ? DIALECT_PREVIEW
               : DIALECT_PLAIN;
}

static bool names_image(struct word keyword)
{
    return word_is((struct word){keyword.text, MIN(keyword.length, 4)}, "map_") ||
           word_is(keyword, "bump") || word_is(keyword, "norm") || word_is(keyword, "disp") ||
           word_is(keyword, "decal") || word_is(keyword, "refl");
}

/* Asks for the image of a map statement, drawn or not. Paths count from the MTL file's folder. */
static void find_image(const struct mtl_library *library, const struct source_file *file,
                       struct scanner statement)
{
    struct source source = *library->source;
    source.model = *file;
    source_find(&source, word_copy(read_map(&statement).path).text);
}

static void read_file(struct mtl_library *library, const struct source_file *file)
{
    size_t known = library->files.count;
    if (set_add(&library->files, &(uintptr_t){(uintptr_t)file}, sizeof(uintptr_t)) < known)
        return;
    struct buffer *utf8 = BUFFER_PUSH(&library->texts, struct buffer);
    *utf8 = (struct buffer){0};
    struct bytes bytes = bytes_as_utf8(file->bytes, utf8);
    if (memmem(bytes.data, MIN(bytes.size, 256), "SketchUp", 8))
        builder_expect_two_sides(library->builder);
    struct mtl_material blank = {file,
                                 detect_dialect(bytes),
                                 {NAN, NAN, NAN},
                                 {NAN, NAN, NAN},
                                 {NAN, NAN, NAN},
                                 .d = NAN,
                                 .tr = NAN,
                                 .ns = NAN,
                                 .ni = NAN,
                                 .pr = NAN,
                                 .pm = NAN,
                                 .illum = NAN};
    struct mtl_material *material = NULL;
    for (struct scanner text = scanner_start(bytes); text.at < text.end; scanner_rest(&text)) {
        scanner_skip_space(&text);
        struct word keyword = scanner_word(&text);
        if (names_image(keyword))
            find_image(library, file, text);
        if (word_is(keyword, "newmtl")) {
            material = find_material(library, scanner_rest(&text));
            blank.name = material->name;
            blank.listed = material->listed;
            *material = blank;
        } else if (material) {
            read_property(&text, keyword, material);
        }
    }
}

static bool open_named(struct mtl_library *library, struct word name)
{
    const struct source_file *file =
        source_find(library->source, word_copy(word_unquote(name)).text);
    if (file)
        read_file(library, file);
    return file;
}

static bool is_named_mtl(struct word name)
{
    name = word_unquote(name);
    return name.length >= 4 && strncasecmp(name.text + name.length - 4, MTL_EXTENSION, 4) == 0;
}

/* People rename a pair of files, and the name inside the OBJ stays as it was. */
static bool open_companion(struct mtl_library *library)
{
    const struct source_file *file = source_find_companion(library->source, MTL_EXTENSION);
    if (!file || !file->bytes.size)
        return false;
    read_file(library, file);
    return true;
}

static void open_one(struct mtl_library *library, struct word name, bool alone)
{
    if (open_named(library, name) || (alone && !library->files.count && open_companion(library)))
        return;
    library->incomplete = true;
    builder_warn(library->builder, "the material file \"%.*s\" is not in the upload",
                 (int)MIN(name.length, 120), name.text);
}

/* A name may have spaces in it, so among several each is taken to end at its extension. */
void mtl_open(struct mtl_library *library, struct word line)
{
    struct scanner text = scanner_of_word(line);
    for (struct word first; (first = scanner_word(&text)).length && *first.text != '#';) {
        struct word name = first;
        for (struct word word; !is_named_mtl(name) && (word = scanner_word(&text)).length;)
            name.length = (size_t)(word.text - first.text) + word.length;
        open_one(library, name, name.length == line.length);
    }
}

/* What exporters write after "usemtl" for faces that have no material. */
static bool means_none(struct word name)
{
    return !name.length || word_is(name, "(null)") || word_is(name, "none") ||
           word_is(name, "default");
}

void mtl_select(struct mtl_library *library, struct word name)
{
    if (!library->files.count && !library->incomplete)
        open_companion(library);
    struct mtl_material *material = find_material(library, name);
    library->current =
        (size_t)(material - BUFFER_ITEMS(&library->materials, struct mtl_material)) + 1;
    if (!material->file && library->files.count && !library->incomplete && !means_none(name))
        builder_warn(library->builder, "the material \"%.*s\" is not in the material file",
                     WORD_SHOWN(name));
}

static bool expect_textures(struct mtl_library *library, struct error *err)
{
    const struct mtl_material *materials = BUFFER_ITEMS(&library->materials, struct mtl_material);
    for (; library->expected < library->names.count; library->expected++)
        if (materials[library->expected].file &&
            !mtl_material_expect(library, &materials[library->expected], err))
            return false;
    return true;
}

/* Lists the material at its first use, and builds it if a file defines it. */
static bool build_material(struct mtl_library *library, struct mtl_material *material,
                           unsigned usage, struct error *err)
{
    material->resolved[usage] = true;
    if (!material->listed && (material->file || (!means_none(material->name) &&
                                                 library->undefined++ < MAX_PLAIN_MATERIALS)))
        material->listed =
            builder_name(library->builder, LIST_MATERIALS, word_copy(material->name).text) + 1;
    return !material->file ||
           (expect_textures(library, err) && mtl_material_build(library, material, usage, err));
}

/* A material that gives no look is drawn as none would be, but can still be chosen by its name. */
static uint32_t plain_material(struct mtl_library *library, struct mtl_material *material,
                               const struct corner *corners, size_t count)
{
    bool painted = false;
    for (size_t i = 0; i < count; i++)
        painted |= corners[i].color != 0;
    uint32_t *id = &material->plain_ids[painted];
    if (!*id && material->listed)
        *id = builder_plain_material(library->builder, painted, material->listed);
    return *id;
}

/* Finds out whether the OBJ uses any material that shows. If not, they must all show. */
static void check_hiding(struct mtl_library *library)
{
    library->hiding = HIDING_ALL;
    struct scanner text = scanner_start(library->source->model.bytes);
    for (; text.at < text.end && library->hiding == HIDING_ALL; scanner_rest(&text)) {
        scanner_skip_space(&text);
        if (word_is(scanner_word(&text), "usemtl") &&
            !mtl_material_hides(find_material(library, scanner_rest(&text))))
            library->hiding = HIDING_SOME;
    }
}

/* When an OBJ has no "usemtl" and its library has one material, that material is used. */
bool mtl_resolve(struct mtl_library *library, const struct corner *corners, size_t count,
                 uint32_t *id, struct error *err)
{
    size_t number = library->current ? library->current : library->names.count == 1;
    *id = 0;
    if (!number)
        return true;
    if (library->hiding == HIDING_UNKNOWN &&
        mtl_material_hides(&BUFFER_ITEMS(&library->materials, struct mtl_material)[number - 1]))
        check_hiding(library);
    struct mtl_material *material =
        &BUFFER_ITEMS(&library->materials, struct mtl_material)[number - 1];
    unsigned usage = (corners->uv ? MTL_MAPPED : 0) | (corners->color ? MTL_PAINTED : 0);
    if (!material->resolved[usage] && !build_material(library, material, usage, err))
        return false;
    library->is_textured = material->textured[usage];
    *id = material->ids[usage] ? material->ids[usage]
                               : plain_material(library, material, corners, count);
    return true;
}

void mtl_finish(struct mtl_library *library)
{
    for (size_t i = 0; i < BUFFER_COUNT(&library->texts, struct buffer); i++)
        buffer_finish(&BUFFER_ITEMS(&library->texts, struct buffer)[i]);
    buffer_finish(&library->texts);
    set_finish(&library->files);
    set_finish(&library->names);
    buffer_finish(&library->materials);
}
