/* The If-Match and If-None-Match headers of RFC 9110, section 13. */
#pragma once

#include "base/error.h"

/* Each is "*" or a list of entity tags, as the header has it; NULL when it is absent. */
struct precondition {
    const char *if_match, *if_none_match;
};

/* Whether such a header names the strong tag with the text `opaque` between its quotes. A weak tag
 * in the list counts only with `weakly`. Nothing names NULL, which stands for a missing resource.
 */
bool precondition_lists(const char *header, const char *opaque, bool weakly);

/* `hash` is that of the mesh which has the name now, or NULL when there is none. */
bool precondition_check(const struct precondition *condition, const char *hash, struct error *err);
