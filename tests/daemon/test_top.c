/* The view of --top, and the rates in it. */
#include "support/test.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "daemon/top/view.h"

#define HOSTILE \
    "a\033[2J\xc2\x9b\xe2\x80\xae\r\n\t漢字 e\xcc\x81 and a tail that is too long for most"

static void add(struct nidsd_readings *readings, const char *text)
{
    char *copy = strdup(text);
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    json_t *snapshot = json_loads(copy, 0, NULL);
    assert_non_null(snapshot);
    nidsd_readings_add(readings, snapshot, true);
    json_decref(snapshot);
    free(copy);
}

static void rates_use_each_threads_own_times(void **state)
{
    struct nidsd_readings readings = { 0 };
    add(&readings, "{'microseconds':0}");
    assert_true(nidsd_readings_rate(&readings, "packets/seen") < 0);
    add(&readings, "{'microseconds':1000000,'packets':{'seen':450,'lost':{'a.b':20,'c.d':30}},"
                   "'by_worker':[{'packets':{'seen':150}},{'packets':{'seen':250}}],"
                   "'threads':[{'counted_us':750000,'busy_us':250000},"
                   "{'counted_us':1250000,'busy_us':1000100},{'counted_us':500000}]}");
    assert_float_equal(nidsd_readings_worker_rate(&readings, 0, "packets/seen"), 200, 0.01);
    assert_float_equal(nidsd_readings_rate(&readings, "packets/lost"), 100, 0.01);
    assert_float_equal(nidsd_readings_rate(&readings, "packets/seen"), 500, 0.01);
    assert_float_equal(nidsd_readings_load(&readings, 0), 0.25, 0.001);
    assert_float_equal(nidsd_readings_load(&readings, 1), 1, 0.00001);
    nidsd_readings_release(&readings);
}

static void shares_never_round_to_all_or_nothing(void **state)
{
    assert_string_equal(nidsd_view_share(1, 1000000).text, "<0.01%");
    assert_string_equal(nidsd_view_share(999999, 1000000).text, "99.99%");
    assert_string_equal(nidsd_view_share(0, 0).text, "0%");
}

static int add_crowded_sensor(void **state)
{
    static struct nidsd_readings readings;
    add(&readings, "{}");
    add(&readings, "{'microseconds':90000000000,'workers':39,'inline':{'blocked':1},"
                   "'interfaces':[{'name':'\\u001b[2J'}],'events_lost':5,"
                   "'packets':{'seen':9000000000000000000,'lost':{'capture.ring_full':7},"
                   "'skipped':{'a.b':1,'c.d':2,'e.f':'wrong'}},'threads':[],'latest_alerts':[],"
                   "'advice':{'capture.ring_full':{'shortage':true,'text':'raise the ring'}}}");
    for (int i = 0; i < 40; i++)
        json_array_append_new(json_object_get(readings.latest, "threads"),
                              json_pack("{s:s,s:I}", "name", i == 33 ? "busiest" : "worker",
                                        "busy_us", (json_int_t)(i == 33) * 80000000000));
    for (int i = 0; i < 3; i++)
        json_array_append_new(json_object_get(readings.latest, "latest_alerts"),
                              json_pack("{s:s,s:s,s:i,s:s}", "signature", HOSTILE, "src_ip",
                                        "2001:0db8:0000:0000:0000:0000:0000:0001", "src_port", 80,
                                        "action", "blocked"));
    *state = &readings;
    return setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

static int release_sensor(void **state)
{
    nidsd_readings_release(*state);
    return 0;
}

static char *draw(struct nidsd_display display, const struct nidsd_readings *readings)
{
    struct nidsd_canvas canvas = { display };
    nidsd_view_draw(&canvas, readings, NULL);
    nidsd_json_raw(&canvas.text, "", 1);
    return canvas.text.data;
}

/* Allows no control but for renditions, erasing to the right, and line ends. */
static void assert_fits(const char *text, struct nidsd_display display)
{
    unsigned row = 0;
    unsigned column = 0;
    for (const char *end = text + strlen(text); text < end;) {
        if (strncmp(text, "\033[", 2) == 0) {
            text += 2 + strspn(text + 2, "0123456789;");
            assert_non_null(memchr("mK", *text++, 2));
        } else if (strncmp(text, "\r\n", 2) == 0) {
            text += 2;
            column = 0;
            assert_true(++row < display.height);
        } else {
            wchar_t character;
            int length = mbtowc(&character, text, end - text);
            assert_in_range(length, 1, display.has_unicode ? 4 : 1);
            assert_in_range(wcwidth(character), 0, 2);
            column += wcwidth(character);
            assert_true(column <= display.width);
            text += length;
        }
    }
}

static void the_view_fits_any_terminal(void **state)
{
    static const unsigned heights[] = { 1, 2, 7, 9, 12, 19, 20, 24, 70 };
    for (unsigned width = 1; width < 200; width += width < 12 ? 1 : 11) {
        for (size_t i = 0; i < NIDSD_COUNT_OF(heights); i++) {
            struct nidsd_display display = { width, heights[i], true, true, (width + i) % 2 };
            char *text = draw(display, *state);
            assert_fits(text, display);
            free(text);
        }
    }
}

static void a_small_view_keeps_what_matters(void **state)
{
    char *text = draw((struct nidsd_display){ 60, 16, true, false, true }, *state);
    assert_non_null(strstr(text, "raise the ring"));
    assert_non_null(strstr(text, " busiest    "));
    assert_non_null(strstr(text, "[blocked]"));
    assert_null(strstr(text, "31m"));
    free(text);
}

static void a_message_stays_text(void **state)
{
    char *text = draw((struct nidsd_display){ 80, UINT_MAX, false, true, true }, *state);
    assert_non_null(strstr(text, "[2001:db8::1]:80"));
    assert_non_null(strstr(text, "a\\x1b[2J\\xc2\\x9b\\xe2\\x80\\xae\\x0d\\x0a\\x09漢字 e\xcc\x81 "
                                 "and a tail that is too long for most\n"));
    assert_null(strchr(text, '\033'));
    free(text);
}

static void a_storm_takes_one_line(void **state)
{
    struct nidsd_readings readings = { 0 };
    add(&readings, "{'latest_alerts':[{'signature_id':1,'signature':'newer','count':900},"
                   "{'signature_id':2,'signature':'rare','count':1},"
                   "{'signature_id':1,'signature':'older','count':600}]}");
    char *text = draw((struct nidsd_display){ 80, UINT_MAX }, &readings);
    assert_non_null(strstr(text, " 1.5k x "));
    assert_non_null(strstr(text, "rare"));
    assert_null(strstr(text, "older"));
    free(text);
    nidsd_readings_release(&readings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_use_each_threads_own_times),
        cmocka_unit_test(shares_never_round_to_all_or_nothing),
        cmocka_unit_test(the_view_fits_any_terminal),
        cmocka_unit_test(a_small_view_keeps_what_matters),
        cmocka_unit_test(a_message_stays_text),
        cmocka_unit_test(a_storm_takes_one_line),
    };
    return cmocka_run_group_tests(tests, add_crowded_sensor, release_sensor);
}
