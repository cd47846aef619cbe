#include "store/precondition.h"

#include <string.h>

bool precondition_lists(const char *header, const char *opaque, bool weakly)
{
    if (!opaque || header[strspn(header, " \t")] == '*')
        return opaque;
    for (const char *open, *close, *rest = header;
         (open = strchr(rest, '"')) && (close = strchr(open + 1, '"')); rest = close + 1) {
        bool is_weak = open > header && open[-1] == '/';
        size_t length = (size_t)(close - open - 1);
        if ((weakly || !is_weak) && length == strlen(opaque) && !memcmp(open + 1, opaque, length))
            return true;
    }
    return false;
}

bool precondition_check(const struct precondition *condition, const char *hash, struct error *err)
{
    const char *header = NULL;
    if (condition->if_match && !precondition_lists(condition->if_match, hash, false))
        header = "If-Match";
    else if (condition->if_none_match && precondition_lists(condition->if_none_match, hash, true))
        header = "If-None-Match";
    if (header && !hash)
        return fail(err, ERR_PRECONDITION, "%s does not hold: no mesh has this name", header);
    return !header ||
           fail(err, ERR_PRECONDITION, "%s does not hold: the mesh exists, and its ETag is \"%s\"",
                header, hash);
}
