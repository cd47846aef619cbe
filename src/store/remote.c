#include "store/remote.h"

#include <string.h>
#include <sys/prctl.h>

#include "base/memory.h"
#include "base/text.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define S3_SCHEME "s3://"

/* Escapes as AWS's Signature Version 4 does. libcurl 7.88 signs a path just as it is given, so any
 * other spelling would not match the server's signature. */
static void append_escaped(struct buffer *url, const char *path)
{
    for (; *path; path++)
        if (strchr(ALPHANUMERIC "-._~/", *path))
            buffer_printf(url, "%c", *path);
        else
            buffer_printf(url, "%%%02X", (unsigned char)*path);
}

static void end_with_slash(struct buffer *url)
{
    if (url->data[url->size - 1] != '/')
        buffer_printf(url, "/");
}

/* `label` names the setting or variable that holds the URL. */
static bool append_http(struct buffer *base, const char *url, const char *label, struct error *err)
{
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return fail(err, ERR_BAD_VALUE, "%s must start with %shttp:// or https://", label,
                    *label == '-' ? S3_SCHEME ", " : "");
    const char *host = strstr(url, "//") + 2, *path = host + strcspn(host, "/");
    if (path == host || host + strspn(host, ALPHANUMERIC "-._:[]") != path || strpbrk(path, "?#"))
        return fail(err, ERR_BAD_VALUE,
                    "%s takes a host and a path, with no user, password, query or fragment", label);
    buffer_printf(base, "%.*s", (int)(path - url), url);
    while (*path)
        append_escaped(base, (char[]){text_take_unescaped(&path), '\0'});
    end_with_slash(base);
    return true;
}

/* Copies a variable without the blanks around it, such as the newline of a file that filled a
 * Kubernetes Secret. Returns NULL when it is unset or empty. */
static char *copy_variable(const char *name)
{
    const char *value = getenv(name), *blanks = " \t\r\n";
    char *copy = memory_strdup(value ? value + strspn(value, blanks) : "");
    for (size_t length = strlen(copy); length > 0; copy[--length] = '\0')
        if (!strchr(blanks, copy[length - 1]))
            return copy;
    free(copy);
    return NULL;
}

static char *take_secret(const char *name)
{
    char *copy = copy_variable(name), *value = getenv(name);
    if (value)
        memset(value, '*', strlen(value));
    return copy;
}

static bool read_credentials(struct remote *remote, struct error *err)
{
    remote->key_id = take_secret("AWS_ACCESS_KEY_ID");
    remote->secret = take_secret("AWS_SECRET_ACCESS_KEY");
    remote->session_token = take_secret("AWS_SESSION_TOKEN");
    if (!remote->key_id && !remote->secret && !remote->session_token)
        return true;
    if (!remote->key_id || !remote->secret)
        return fail(err, ERR_MISSING_FIELD,
                    "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or for a public bucket "
                    "neither");
    if (strpbrk(remote->key_id, "\r\n") ||
        (remote->session_token && strpbrk(remote->session_token, "\r\n")))
        return fail(err, ERR_BAD_VALUE,
                    "AWS_ACCESS_KEY_ID and AWS_SESSION_TOKEN must each be one line");
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 || fail_errno(err, "turn off core dumps");
}

static bool read_region(struct remote *remote, struct error *err)
{
    char *region = copy_variable("AWS_REGION");
    region = region ? region : copy_variable("AWS_DEFAULT_REGION");
    remote->region = region = region ? region : memory_strdup("us-east-1");
    return !region[strspn(region, ALPHANUMERIC "-_")] ||
           fail(err, ERR_BAD_VALUE, "AWS_REGION must be a name such as eu-west-1");
}

/* Amazon's certificates do not cover a bucket's name that has dots, so it goes in the path. Other
 * servers all take it there. */
static bool append_bucket(struct remote *remote, const char *bucket, int length, struct error *err)
{
    const char *name = "AWS_ENDPOINT_URL_S3";
    char *endpoint = copy_variable(name);
    if (!endpoint)
        endpoint = copy_variable(name = "AWS_ENDPOINT_URL");
    const char *domain = text_starts_with(remote->region, "cn-") ? "com.cn" : "com";
    bool in_host = !endpoint && !memchr(bucket, '.', (size_t)length);
    bool ok = !endpoint || append_http(&remote->base, endpoint, name, err);
    if (!endpoint)
        buffer_printf(&remote->base, "https://%.*s%ss3.%s.amazonaws.%s/", in_host ? length : 0,
                      bucket, in_host ? "." : "", remote->region, domain);
    if (!in_host)
        buffer_printf(&remote->base, "%.*s/", length, bucket);
    free(endpoint);
    return ok;
}

bool remote_init(struct remote *remote, const char *url, struct error *err)
{
    *remote = (struct remote){0};
    if (!text_starts_with(url, S3_SCHEME))
        return append_http(&remote->base, url, "--mesh-url", err);
    const char *bucket = url + strlen(S3_SCHEME);
    size_t length = strcspn(bucket, "/");
    if (length == 0 || strspn(bucket, ALPHANUMERIC "-._") != length)
        return fail(err, ERR_BAD_VALUE,
                    "--mesh-url needs a bucket's name, as in s3://bucket/prefix; credentials go in "
                    "the AWS_ variables");
    remote->ca_bundle = copy_variable("AWS_CA_BUNDLE");
    if (!read_credentials(remote, err) || !read_region(remote, err) ||
        !append_bucket(remote, bucket, (int)length, err))
        return false;
    append_escaped(&remote->base, bucket + length + (bucket[length] == '/'));
    end_with_slash(&remote->base);
    return true;
}

void remote_finish(struct remote *remote)
{
    buffer_finish(&remote->base);
    free(remote->region);
    free(remote->key_id);
    free(remote->secret);
    free(remote->session_token);
    free(remote->ca_bundle);
    *remote = (struct remote){0};
}

void remote_append_url(const struct remote *remote, const char *path, struct buffer *url)
{
    buffer_printf(url, "%s", (const char *)remote->base.data);
    append_escaped(url, path);
}
