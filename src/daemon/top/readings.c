#include "daemon/top/readings.h"

#include "base/slice.h"

static const double unknown = -1;
static const double microseconds = 1e6;

json_t *nidsd_reading_at(const json_t *object, const char *path)
{
    struct nidsd_slice rest = nidsd_slice_text(path);
    json_t *value;
    do {
        struct nidsd_slice key = nidsd_slice_split(&rest, '/');
        value = json_object_getn(object, nidsd_slice_chars(key), key.length);
        object = value;
    } while (value && rest.length);
    return value;
}

static uint64_t number_of(const json_t *value)
{
    json_int_t number = json_integer_value(value);
    return number > 0 ? (uint64_t)number : 0;
}

uint64_t nidsd_reading(const json_t *object, const char *path)
{
    json_t *value = nidsd_reading_at(object, path);
    uint64_t sum = number_of(value);
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        sum += number_of(json_object_iter_value(member));
    return sum;
}

const char *nidsd_reading_text(const json_t *object, const char *path)
{
    const char *text = json_string_value(nidsd_reading_at(object, path));
    return text ? text : "";
}

static double growth(const json_t *earlier, const json_t *latest, const char *path)
{
    uint64_t before = nidsd_reading(earlier, path);
    uint64_t now = nidsd_reading(latest, path);
    return now > before ? (double)(now - before) : 0;
}

static double item_growth(const struct nidsd_readings *readings, const char *array, size_t index,
                          const char *path)
{
    return growth(json_array_get(json_object_get(readings->earlier, array), index),
                  json_array_get(json_object_get(readings->latest, array), index), path);
}

/* Each thread gives its counts at times of its own, and the snapshot's time would be off by that.
 */
static double per_second(const struct nidsd_readings *readings, size_t thread, double amount)
{
    double span = item_growth(readings, "threads", thread, "counted_us");
    return span > 0 ? amount * microseconds / span : 0;
}

double nidsd_readings_worker_rate(const struct nidsd_readings *readings, size_t worker,
                                  const char *path)
{
    if (!readings->earlier)
        return unknown;
    return per_second(readings, worker, item_growth(readings, "by_worker", worker, path));
}

double nidsd_readings_rate(const struct nidsd_readings *readings, const char *path)
{
    if (!readings->earlier)
        return unknown;
    size_t workers = json_array_size(json_object_get(readings->latest, "by_worker"));
    double by_reader = growth(readings->earlier, readings->latest, path);
    double rate = 0;
    for (size_t i = 0; i < workers; i++) {
        double amount = item_growth(readings, "by_worker", i, path);
        rate += per_second(readings, i, amount);
        by_reader -= amount;
    }
    return by_reader > 0 ? rate + per_second(readings, workers, by_reader) : rate;
}

double nidsd_readings_load(const struct nidsd_readings *readings, size_t thread)
{
    double span = growth(readings->earlier, readings->latest, "microseconds");
    if (!readings->earlier || span == 0)
        return unknown;
    double share = item_growth(readings, "threads", thread, "busy_us") / span;
    return share < 1 ? share : 1;
}

void nidsd_readings_add(struct nidsd_readings *readings, json_t *snapshot, bool continues)
{
    if (!continues)
        nidsd_readings_release(readings);
    json_decref(readings->earlier);
    readings->earlier = readings->latest;
    readings->latest = json_incref(snapshot);
    if (!readings->earlier)
        return;
    memmove(readings->rates + 1, readings->rates, sizeof(readings->rates) - sizeof(double));
    readings->rates[0] = nidsd_readings_rate(readings, "packets/seen");
    readings->rate_count = nidsd_min(readings->rate_count + 1, NIDSD_TOP_HISTORY);
}

void nidsd_readings_release(struct nidsd_readings *readings)
{
    json_decref(readings->earlier);
    json_decref(readings->latest);
    *readings = (struct nidsd_readings){ 0 };
}
