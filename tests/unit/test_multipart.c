#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "http/multipart.h"

#define TYPE "multipart/form-data; boundary=b"
#define HEAD "Content-Disposition: form-data; "
#define WITH(parameters) "--b\r\n" HEAD parameters "\r\n\r\nx\r\n--b--\r\n"

/* Writes the parts as name(filename)=content; from an exact copy, so that an overrun shows. */
static bool split(const char *type, const char *body, size_t size, struct buffer *text,
                  struct error *err)
{
    struct buffer parts = {0};
    uint8_t *copy = memcpy(malloc(MAX(size, 1)), body, size);
    bool ok = multipart_split(type, copy, size, &parts, err);
    buffer_printf(text, "%s", "");
    for (size_t i = 0; i < BUFFER_COUNT(&parts, struct multipart_part); i++) {
        const struct multipart_part *part = &BUFFER_ITEMS(&parts, struct multipart_part)[i];
        buffer_printf(text, part->is_file ? "%s(%s)=" : "%s%s=", part->name, part->filename);
        buffer_printf(text, "%.*s;", (int)part->size, body + part->offset);
    }
    buffer_finish(&parts);
    free(copy);
    return ok;
}

static void splits_what_clients_send(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {TYPE, WITH("name=\"a\""), "a=x;"},
        {"Multipart/Form-Data; x=\"boundary=c;\"; BOUNDARY=\"b\"; charset=utf-8", WITH("name=a"),
         "a=x;"},
        {TYPE " ; charset=utf-8", WITH("filename=f.stl; name=a"), "a(f.stl)=x;"},
        {TYPE, WITH("name=a; filename=\"\""), "a()=x;"},
        {TYPE, WITH("name=a;\r\n filename=\"f; name=g\""), "a(f; name=g)=x;"},
        {TYPE, WITH("name=a; filename=\"C:\\new\\f.obj\""), "a(C:\\new\\f.obj)=x;"},
        {TYPE, WITH("filename=\"f\\\"; name=a"), "a(f\\)=x;"},
        {TYPE, WITH("name=a; filename=\"2\\\" 3%22 5%20\""), "a(2\" 3\" 5%20)=x;"},
        {TYPE, WITH("name=a; filename=e; filename*=UTF-8'fr'%C3%A9%"), "a(\xc3\xa9%)=x;"},
        {TYPE, WITH("name=a; filename*=ISO-8859-1''%E9"), "a(\xc3\xa9)=x;"},
        {TYPE,
         "before\r\n--b \r\nX: y\r\ncontent-DISPOSITION:form-data;NAME=a\r\n\r\n \r\n--bb\r\n\r\n"
         "--b\r\n" HEAD "name=e\r\n\r\n\r\n--b--\r\nafter",
         "a= \r\n--bb\r\n;e=;"},
        {TYPE, "--b--", ""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct buffer text = {0};
        struct error err = {0};
        assert_true(multipart_is_announced(cases[i][0]));
        assert_true(split(cases[i][0], cases[i][1], strlen(cases[i][1]), &text, &err));
        assert_string_equal((char *)text.data, cases[i][2]);
        buffer_finish(&text);
    }
    assert_false(multipart_is_announced(NULL));
    assert_false(multipart_is_announced("multipart/form-database"));
}

static void assert_refused(const char *type, const char *body, size_t size, const char *cause)
{
    struct buffer text = {0};
    struct error err = {0};
    assert_false(split(type, body, size, &text, &err));
    assert_int_equal(err.code, ERR_BAD_MULTIPART);
    assert_non_null(strstr(err.detail, cause));
    buffer_finish(&text);
}

static void names_each_fault(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"multipart/form-data", WITH("name=a"), "needs a boundary"},
        {TYPE "c", WITH("name=a"), "same boundary"},
        {TYPE, WITH("filename=a"), "no name"},
        {TYPE, WITH("name=a; filename*=UTF-8''a%00"), "zero byte"},
        {TYPE, "--b\n" HEAD "name=a\n\nx\n--b--\n", "CRLF"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(cases[i][0], cases[i][1], strlen(cases[i][1]), cases[i][2]);
}

static void refuses_a_body_cut_anywhere(void **state)
{
    (void)state;
    const char *body = WITH("name=\"a\"");
    for (size_t size = 0; size < strlen(body) - strlen("\r\n"); size++)
        assert_refused(TYPE, body, size, size < strlen("--b") ? "no line" : "cut off");
}

static void bounds_names_and_parts(void **state)
{
    (void)state;
    struct buffer body = {0};
    buffer_printf(&body, WITH("name=%0*d"), MULTIPART_NAME_SIZE, 0);
    assert_refused(TYPE, (char *)body.data, body.size, "longer than 255");
    body.size = 0;
    for (int i = 0; i <= MULTIPART_MAX_PARTS; i++)
        buffer_printf(&body, "--b\r\n" HEAD "name=a\r\n\r\nx\r\n");
    buffer_printf(&body, "--b--");
    assert_refused(TYPE, (char *)body.data, body.size, "more than 512");
    buffer_finish(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_what_clients_send),
        cmocka_unit_test(names_each_fault),
        cmocka_unit_test(refuses_a_body_cut_anywhere),
        cmocka_unit_test(bounds_names_and_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
