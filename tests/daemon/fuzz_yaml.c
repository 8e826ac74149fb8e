/*
 * A settings file, and a sensor that runs on what loads. A second part (forms.h) has pairs of
 * bytes, each of which gives one of the engine's settings a value at some edge.
 */
#include "daemon/run/shard.h"
#include "daemon/settings/config.h"
#include "daemon/settings/threading_section.h"
#include "daemon/settings/unused.h"
#include "daemon/settings/yaml_loader.h"
#include "tests/fuzz/forms.h"
#include "tests/fuzz/sensor.h"
#include "tests/support/fuzz.h"

static const char rules[] =
    "alert tcp $HOME_NET any -> any $HTTP_PORTS (content:\"POST\"; xbits:set,a,track ip_src; "
    "tag:session,9,seconds; sid:1;)\n"
    "drop http any any -> any any (file.data; pcre:\"/a./\"; threshold:type limit, "
    "track by_src, count 1, seconds 9; sid:2;)\n"
    "alert dns any any -> $EXTERNAL_NET any (dns.query; content:\"co\"; sid:3;)\n";

/* Settings may ask for tables of any size. Past this one, they are refused as on a small machine.
 */
const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}

static void set_edges(struct nidsd_settings *settings, struct nidsd_slice pairs)
{
    static const char *const edges[] = {
        "0",     "1",          "2",          "3",
        "7",     "100",        "255",        "256",
        "65535", "65536",      "2147483648", "4294967295",
        "no",    "4294967296", "yes",        "9223372036854775808",
        "",      "auto",       "bypass",     "18446744073709551615",
    };
    struct nidsd_error err;
    for (struct nidsd_cursor cursor = nidsd_cursor_of(pairs); cursor.left;) {
        const char *key = nidsd_setting_info[nidsd_cursor_u8(&cursor) % NIDSD_SETTING_COUNT].key;
        nidsd_config_set(settings, key, edges[nidsd_cursor_u8(&cursor) % NIDSD_COUNT_OF(edges)],
                         &err);
    }
}

static void walk(const struct nidsd_settings *settings, bool is_verbose)
{
    struct nidsd_error err;
    struct nidsd_placement placement = { 0 };
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    nidsd_config_dump(settings, out);
    fclose(out);
    free(text);
    free(nidsd_unused_settings(settings, is_verbose));
    nidsd_threading_section_read(&placement, settings, &err);
    nidsd_shard_check(settings, &err);
}

static void run(const struct nidsd_settings *settings, bool with_rows)
{
    struct nidsd_error err;
    struct fuzz_sensor sensor;
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, NULL, NULL, &err);
    if (ruleset &&
        nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "fuzz", rules, strlen(rules), &err) &&
        nidsd_ruleset_compile(ruleset, &err) &&
        fuzz_sensor_open(&sensor, ruleset, with_rows, &err)) {
        fuzz_sensor_play_sample(&sensor);
        fuzz_sensor_close(&sensor);
    }
    nidsd_ruleset_free(ruleset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_slice rest = nidsd_slice_of(data, size);
    struct nidsd_slice text = fuzz_next_part(&rest);
    struct nidsd_settings *settings = nidsd_settings_new();
    struct nidsd_error err;
    nidsd_settings_set(settings, "detect.thresholds.memcap", "64 KiB", &err);
    nidsd_settings_set(settings, "host.memcap", "64 KiB", &err);
    if (nidsd_yaml_load_text(settings, "fuzz", text, &err)) {
        set_edges(settings, rest);
        walk(settings, size % 2);
        run(settings, size % 2);
    }
    nidsd_settings_free(settings);
    return 0;
}
