/* The URLs that --mesh-url stands for, as Amazon documents them. Nothing is fetched. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "store/remote.h"
#include "unit.h"

static void assert_url(const char *setting, const char *expected)
{
    struct remote remote;
    struct buffer url = {0};
    assert_true(remote_init(&remote, setting, &(struct error){0}));
    remote_append_url(&remote, "a b/\xc3\xa9+.stl", &url);
    size_t length = strlen(expected);
    assert_memory_equal(url.data, expected, length);
    assert_string_equal((const char *)url.data + length, "a%20b/%C3%A9%2B.stl");
    buffer_finish(&url);
    remote_finish(&remote);
}

static void urls_are_built_as_amazon_documents(void **state)
{
    (void)state;
    clearenv();
    assert_url("s3://bucket", "https://bucket.s3.us-east-1.amazonaws.com/");
    setenv("AWS_DEFAULT_REGION", "cn-north-1", 1);
    assert_url("s3://bucket/", "https://bucket.s3.cn-north-1.amazonaws.com.cn/");
    setenv("AWS_REGION", "eu-west-1", 1);
    assert_url("s3://bucket/50% off", "https://bucket.s3.eu-west-1.amazonaws.com/50%25%20off/");
    assert_url("s3://my.bucket/x/", "https://s3.eu-west-1.amazonaws.com/my.bucket/x/");
    setenv("AWS_ENDPOINT_URL", "http://[::1]:9000/", 1);
    assert_url("s3://bucket/x", "http://[::1]:9000/bucket/x/");
    setenv("AWS_ENDPOINT_URL_S3", "https://example.test/storage", 1);
    assert_url("s3://bucket/x", "https://example.test/storage/bucket/x/");
    assert_url("https://example.test", "https://example.test/");
    assert_url("http://example.test/a%20b c", "http://example.test/a%20b%20c/");
}

static void credentials_stay_out_of_the_environment_and_of_core_dumps(void **state)
{
    (void)state;
    struct remote remote;
    setenv("AWS_ACCESS_KEY_ID", "id", 1);
    setenv("AWS_SECRET_ACCESS_KEY", " secret\n", 1);
    assert_true(remote_init(&remote, "s3://bucket", &(struct error){0}));
    assert_string_equal(remote.secret, "secret");
    assert_string_equal(getenv("AWS_SECRET_ACCESS_KEY"), "********");
    assert_int_equal(prctl(PR_GET_DUMPABLE), 0);
    remote_finish(&remote);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_built_as_amazon_documents),
        cmocka_unit_test(credentials_stay_out_of_the_environment_and_of_core_dumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
