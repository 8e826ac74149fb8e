/* Times the loading of sets of growing size, and look-ups in them: ninja dataset_speed. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/hash.h"
#include "datasets/load.h"

enum {
    LOOK_UPS = 4000000,
    HOT_VALUES = 1000,
    VALUE_SIZE = 32,
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A string is as long as a usual domain name. */
static struct nidsd_slice value_of(enum nidsd_value_type type, uint64_t number,
                                   uint8_t room[VALUE_SIZE])
{
    static const size_t sizes[] = {
        [NIDSD_TYPE_STRING] = 20, [NIDSD_TYPE_SHA256] = 32, [NIDSD_TYPE_IPV4] = 4
    };
    uint32_t scattered = (uint32_t)number * 2654435761U;
    memcpy(memset(room, 'a', VALUE_SIZE), &scattered, sizeof(scattered));
    return nidsd_slice_of(room, sizes[type]);
}

static bool read_text(void *user, enum nidsd_data_place place, const char *name,
                      const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                      struct nidsd_error *err)
{
    const struct nidsd_json *text = user;
    return sink(sink_user, text->data, text->length);
}

static double time_loading(struct nidsd_dataset *set, size_t count)
{
    static const struct nidsd_dataset_layout csv = { NIDSD_FORMAT_CSV, "", "" };
    static char line[NIDSD_MAX_VALUE_TEXT + 1];
    struct nidsd_json text = { 0 };
    for (size_t number = 0; number < count; number++) {
        uint8_t room[VALUE_SIZE];
        size_t length = nidsd_value_text(set->type, value_of(set->type, number, room), line);
        line[length] = '\n';
        nidsd_json_raw(&text, line, length + 1);
    }
    struct nidsd_source source = { read_text, &text, .name = "list", .size_limit = UINT64_MAX };
    struct nidsd_error err;
    double start = seconds_now();
    if (!nidsd_dataset_load(set, &csv, &source, &err) || source.good != count)
        abort();
    double seconds = seconds_now() - start;
    nidsd_json_release(&text);
    return seconds;
}

/* In nanoseconds. Each value depends on the last result, so that no two look-ups overlap. */
static double time_look_ups(struct nidsd_dataset *set, size_t first, size_t count, bool present)
{
    size_t found = 0;
    double start = seconds_now();
    for (size_t i = 0; i < LOOK_UPS; i++) {
        uint8_t room[VALUE_SIZE];
        uint64_t number = first + nidsd_hash_word(found, i << 32) % count;
        found += nidsd_dataset_find(set, value_of(set->type, number, room), NULL);
    }
    if (found != (present ? LOOK_UPS : 0))
        abort();
    return (seconds_now() - start) * 1e9 / LOOK_UPS;
}

static void measure(enum nidsd_value_type type, size_t count)
{
    struct nidsd_dataset *set = nidsd_dataset_new(type, 0x5eed5eed5eed5eed);
    if (!set)
        abort();
    double seconds = time_loading(set, count);
    size_t bytes = 0;
    for (size_t i = 0; i < NIDSD_DATASET_SHARDS; i++)
        bytes += set->shards[i].table.size + set->shards[i].table.slot_count * sizeof(uint64_t);
    printf("| %s | %zu | %.2f | %zu | %.0f | %.0f | %.0f |\n", nidsd_value_type_name(type), count,
           seconds, bytes / count, time_look_ups(set, 0, HOT_VALUES, true),
           time_look_ups(set, 0, count, true), time_look_ups(set, count, 1 << 30, false));
    nidsd_dataset_free(set);
}

int main(void)
{
    puts("| Type | Entries | Load, s | Bytes each | Recent, ns | Present, ns | Absent, ns |\n"
         "|---|--:|--:|--:|--:|--:|--:|");
    for (size_t count = HOT_VALUES; count <= 10000000; count *= 100)
        measure(NIDSD_TYPE_STRING, count);
    measure(NIDSD_TYPE_IPV4, 10000000);
    measure(NIDSD_TYPE_SHA256, 10000000);
    return 0;
}
