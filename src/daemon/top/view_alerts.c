/* The panel of the latest alerts. A narrow one gives up the ids, the ports, and then the hosts. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "daemon/account/recent_alerts.h"
#include "daemon/top/view.h"

enum {
    /* Columns. */
    COUNT_START = 10,
    COUNT_WIDTH = 5,
    SEVERITY_START = 18,
    DETAILS_START = 21,
    GAP = 2,
    SHORTEST_MESSAGE = 28,
    COMFORTABLE_MESSAGE = 44,

    SECONDS_IN_DAY = 86400,
    HOST_SIZE = INET6_ADDRSTRLEN + 24,
};

struct words {
    char text[2 * HOST_SIZE + 4];
};

struct row {
    const json_t *alert; /* the latest of them */
    uint64_t count;
};

/* Of the columns between the severity and the message; 0 for one that is left out. */
struct layout {
    unsigned id_width;
    unsigned hosts_width;
    bool with_ports;
};

static void describe_host(char text[HOST_SIZE], const json_t *alert, const char *address_key,
                          const char *port_key)
{
    const char *address = nidsd_reading_text(alert, address_key);
    char shortened[INET6_ADDRSTRLEN];
    struct in6_addr parsed;
    bool is_ipv6 = inet_pton(AF_INET6, address, &parsed) == 1;
    if (is_ipv6)
        address = inet_ntop(AF_INET6, &parsed, shortened, sizeof(shortened));
    if (port_key && json_object_get(alert, port_key))
        snprintf(text, HOST_SIZE, is_ipv6 ? "[%.45s]:%u" : "%.45s:%u", address,
                 (uint16_t)nidsd_reading(alert, port_key));
    else
        snprintf(text, HOST_SIZE, "%.45s", address);
}

static struct words describe_hosts(const json_t *alert, bool with_ports)
{
    char source[HOST_SIZE];
    char destination[HOST_SIZE];
    describe_host(source, alert, "src_ip", with_ports ? "src_port" : NULL);
    describe_host(destination, alert, "dest_ip", with_ports ? "dest_port" : NULL);
    struct words words = { "" };
    if (*source)
        snprintf(words.text, sizeof(words.text), "%s > %s", source, destination);
    return words;
}

static struct words describe_id(const json_t *alert)
{
    struct words words;
    uint64_t gid = nidsd_reading(alert, "gid");
    uint64_t sid = nidsd_reading(alert, "signature_id");
    if (gid == 1)
        snprintf(words.text, sizeof(words.text), "%" PRIu64, sid);
    else
        snprintf(words.text, sizeof(words.text), "%" PRIu64 ":%" PRIu64, gid, sid);
    return words;
}

/* The time of day alone would pass an old alert off as a new one. */
static struct words describe_time(const json_t *alert)
{
    struct words words = { "" };
    time_t when = (time_t)(nidsd_reading(alert, "time_us") / 1000000);
    struct tm local;
    if (!localtime_r(&when, &local))
        return words;
    if (time(NULL) - when < SECONDS_IN_DAY)
        strftime(words.text, sizeof(words.text), "%H:%M:%S", &local);
    else
        strftime(words.text, sizeof(words.text), "%b %d", &local);
    return words;
}

static struct layout lay_out(const struct nidsd_display *display, const struct row *rows,
                             size_t shown)
{
    unsigned id = strlen("sid") + GAP;
    unsigned hosts = strlen("hosts") + GAP;
    unsigned with_ports = hosts;
    for (size_t i = 0; i < shown; i++) {
        const json_t *alert = rows[i].alert;
        id = nidsd_max(id, strlen(describe_id(alert).text) + GAP);
        hosts = nidsd_max(hosts, strlen(describe_hosts(alert, false).text) + GAP);
        with_ports = nidsd_max(with_ports, strlen(describe_hosts(alert, true).text) + GAP);
    }
    unsigned width = display->width;
    if (!display->is_terminal || DETAILS_START + id + with_ports + COMFORTABLE_MESSAGE <= width)
        return (struct layout){ id, with_ports, true };
    if (DETAILS_START + id + hosts + COMFORTABLE_MESSAGE <= width)
        return (struct layout){ id, hosts };
    if (DETAILS_START + hosts + SHORTEST_MESSAGE <= width)
        return (struct layout){ 0, hosts };
    return (struct layout){ DETAILS_START + id + SHORTEST_MESSAGE <= width ? id : 0 };
}

static void draw_details(struct nidsd_canvas *canvas, const struct layout *layout,
                         enum nidsd_ink ink, const char *id, const char *hosts)
{
    nidsd_canvas_tab(canvas, DETAILS_START);
    if (layout->id_width)
        nidsd_canvas_print(canvas, ink, "%s", id);
    nidsd_canvas_tab(canvas, DETAILS_START + layout->id_width);
    if (layout->hosts_width)
        nidsd_canvas_print(canvas, ink, "%s", hosts);
    nidsd_canvas_tab(canvas, DETAILS_START + layout->id_width + layout->hosts_width);
}

static enum nidsd_ink ink_of(uint64_t severity)
{
    if (severity <= 1)
        return NIDSD_INK_BAD;
    return severity == 2 ? NIDSD_INK_WARNING : NIDSD_INK_PLAIN;
}

static void draw_alert(struct nidsd_canvas *canvas, const struct layout *layout,
                       const struct row *row)
{
    const json_t *alert = row->alert;
    uint64_t severity = nidsd_reading(alert, "severity");
    nidsd_canvas_print(canvas, NIDSD_INK_FAINT, " %s", describe_time(alert).text);
    nidsd_canvas_tab(canvas, COUNT_START);
    if (row->count > 1)
        nidsd_canvas_print(canvas, NIDSD_INK_STRONG, "%*s x", COUNT_WIDTH,
                           nidsd_view_rate((double)row->count, "").text);
    nidsd_canvas_tab(canvas, SEVERITY_START);
    nidsd_canvas_print(canvas, ink_of(severity), "P%c", severity <= 9 ? '0' + (int)severity : '+');
    draw_details(canvas, layout, NIDSD_INK_PLAIN, describe_id(alert).text,
                 describe_hosts(alert, layout->with_ports).text);
    if (strcmp(nidsd_reading_text(alert, "action"), "blocked") == 0)
        nidsd_canvas_print(canvas, NIDSD_INK_STRONG, "[blocked] ");
    nidsd_canvas_fit(canvas, ink_of(severity), nidsd_reading_text(alert, "signature"),
                     canvas->display.width);
    nidsd_canvas_end_line(canvas);
}

static bool is_same_storm(const json_t *a, const json_t *b)
{
    return nidsd_reading(a, "count") > 1 && nidsd_reading(b, "count") > 1 &&
           strcmp(describe_id(a).text, describe_id(b).text) == 0 &&
           strcmp(nidsd_reading_text(a, "action"), nidsd_reading_text(b, "action")) == 0;
}

/* A storm has an entry for each worker and second, which would push all else off the screen. */
static size_t gather(struct row rows[NIDSD_RECENT_ALERTS], const json_t *alerts)
{
    size_t count = 0;
    for (size_t i = 0; i < nidsd_min(json_array_size(alerts), NIDSD_RECENT_ALERTS); i++) {
        const json_t *alert = json_array_get(alerts, i);
        size_t place = 0;
        while (place < count && !is_same_storm(rows[place].alert, alert))
            place++;
        if (place == count)
            rows[count++] = (struct row){ alert };
        rows[place].count += nidsd_reading(alert, "count");
    }
    return count;
}

void nidsd_view_alerts(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                       unsigned rows)
{
    struct row alerts[NIDSD_RECENT_ALERTS];
    size_t shown =
        nidsd_min(gather(alerts, json_object_get(readings->latest, "latest_alerts")), rows - 1);
    nidsd_canvas_print(canvas, NIDSD_INK_HEADING, " Latest alerts");
    if (shown == 0) {
        nidsd_canvas_end_line(canvas);
        nidsd_canvas_print(canvas, NIDSD_INK_FAINT, " none");
        nidsd_canvas_end_line(canvas);
        return;
    }
    struct layout layout = lay_out(&canvas->display, alerts, shown);
    draw_details(canvas, &layout, NIDSD_INK_FAINT, "sid", "hosts");
    nidsd_canvas_print(canvas, NIDSD_INK_FAINT, "message");
    nidsd_canvas_end_line(canvas);
    for (size_t i = 0; i < shown; i++)
        draw_alert(canvas, &layout, &alerts[i]);
}
