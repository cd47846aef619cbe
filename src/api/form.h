/* What a request carries in its query and body: fields, and perhaps a model. */
#pragma once

#include "api/handlers.h"
#include "param/fields.h"

/* What a body that is not multipart holds. */
enum form_body { FORM_BODY_IS_JSON, FORM_BODY_IS_MODEL };

struct form {
    struct fields fields;
    struct upload upload; /* Has no files when no model came. Borrows the request's body. */
    struct buffer files;
};

/* Needs form_finish even after a failure. */
bool form_init(struct form *form, const struct call *call, enum form_body body, struct error *err);
void form_finish(struct form *form);
