#include "import/foreign.h"

#include <strings.h>

#include "base/macros.h"
#include "import/scanner.h"

#define WEB_PAGE "is a web page (HTML), not a model; download the raw file instead"

static const struct {
    const char *start, *description;
} signatures[] = {
    {"<!doctype html", WEB_PAGE},
    {"<html", WEB_PAGE},
    {"<head", WEB_PAGE},
    {"<body", WEB_PAGE},
    {"version https://git-lfs", "is a Git LFS pointer, not the model; `git lfs pull` fetches that"},
    {"/annex/objects/", "is a git-annex pointer, not the model; `git annex get` fetches that"},
    {"--------", "looks like a multipart form; send it with its multipart Content-Type"},
    {"PK\3\4", "is a ZIP archive or a 3MF package"},
    {"\x1f\x8b", "is compressed with gzip; unpack it first"},
    {"7z\xbc\xaf", "is a 7-Zip archive; unpack it first"},
    {"Rar!", "is a RAR archive; unpack it first"},
    {"\x89PNG", "is a PNG image"},
    {"\xff\xd8\xff", "is a JPEG image"},
    {"GIF8", "is a GIF image"},
    {"%PDF", "is a PDF document"},
    {"BLENDER-v", "is a Blender project; export a mesh from it"},
    {"ISO-10303", "is a STEP solid; export a mesh from it"},
    {"PXR-USDC", "is USD"},
    {"#usda", "is USD"},
    {"newmtl", "is a material library (MTL); send the OBJ file as the model"},
    {"<", "is XML or HTML"},
    {"{", "is JSON"},
};

const char *foreign_signature(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    for (size_t i = 0; i < LENGTH(signatures); i++) {
        size_t length = strlen(signatures[i].start);
        if ((size_t)(text.end - text.at) >= length &&
            strncasecmp(text.at, signatures[i].start, length) == 0)
            return signatures[i].description;
    }
    return NULL;
}

const char *foreign_describe(struct bytes bytes)
{
    const char *known = foreign_signature(bytes);
    if (known)
        return known;
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    if (text.at == text.end)
        return bytes.size && !bytes.data[0] ? "holds only zero bytes" : "is empty";
    if (*text.at == '@')
        return "looks like a file name; curl sends the file itself with --data-binary @NAME or -T";
    if (bytes_are_text(bytes))
        return "is text with no geometry in a known format";
    return bytes.size < 134 ? "is too short to be a model, and may be cut short"
                            : "is binary data in no known format";
}
