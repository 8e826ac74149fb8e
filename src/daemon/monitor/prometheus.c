#include "daemon/monitor/prometheus.h"

#include <stdlib.h>

#include "base/error.h"
#include "daemon/monitor/listener.h"
#include "daemon/monitor/metrics.h"
#include "daemon/monitor/scrape.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/text_stream.h"

enum {
    IDLE_SECONDS = 10,
    HEAD_SIZE = 256,
};

/* Rendering is the only costly step, so a flood of requests shares one page. */
static const uint64_t page_life = 100 * NIDSD_MILLISECOND;

struct endpoint {
    struct nidsd_metrics metrics;
    struct nidsd_json page;
    uint64_t page_expires;
};

static bool refresh_page(struct endpoint *endpoint)
{
    if (nidsd_clock_steady() < endpoint->page_expires)
        return true;
    nidsd_json_release(&endpoint->page);
    FILE *out = nidsd_text_stream_open(&endpoint->page);
    if (!out)
        return false;
    bool whole = nidsd_metrics_write(&endpoint->metrics, out);
    whole &= nidsd_text_stream_close(out, &endpoint->page);
    endpoint->page_expires = whole ? nidsd_clock_steady() + page_life : 0;
    return whole;
}

static void answer(void *user, struct nidsd_client *client, struct nidsd_slice request)
{
    struct endpoint *endpoint = user;
    struct nidsd_scrape scrape = nidsd_scrape_parse(request);
    if (scrape.status == NIDSD_SCRAPE_OK && !refresh_page(endpoint))
        scrape.status = NIDSD_SCRAPE_FAILED;
    bool ok = scrape.status == NIDSD_SCRAPE_OK;
    struct nidsd_slice body = ok ? nidsd_slice_of(endpoint->page.data, endpoint->page.length)
                                 : nidsd_slice_text("This server answers GET /metrics.\n");
    char head[HEAD_SIZE];
    int length = snprintf(head, sizeof(head),
                          "HTTP/1.1 %d %s\r\n"
                          "Content-Type: text/plain; %scharset=utf-8\r\n"
                          "Content-Length: %zu\r\n"
                          "Allow: GET, HEAD\r\n"
                          "Connection: close\r\n\r\n",
                          scrape.status, nidsd_scrape_phrase(scrape.status),
                          ok ? "version=0.0.4; " : "", body.length);
    nidsd_client_send(client, head, length);
    if (!scrape.head_only)
        nidsd_client_send(client, body.data, body.length);
    nidsd_client_dismiss(client);
}

static void release(void *user)
{
    struct endpoint *endpoint = user;
    nidsd_json_release(&endpoint->page);
    free(endpoint);
}

static const struct nidsd_dialogue dialogue = {
    .longest_request = NIDSD_LONGEST_SCRAPE,
    .idle_seconds = IDLE_SECONDS,
    .measure = nidsd_scrape_measure,
    .answer = answer,
    .release = release,
};

static bool read_address(const struct nidsd_settings *settings,
                         struct nidsd_listen_address *address, struct nidsd_error *err)
{
    return nidsd_listen_parse(nidsd_config_text(settings, NIDSD_CONFIG_PROMETHEUS_LISTEN), address,
                              err) ||
           nidsd_error_prefix(err, "prometheus.listen");
}

bool nidsd_prometheus_check(const struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_listen_address address;
    return read_address(settings, &address, err);
}

bool nidsd_prometheus_open(struct nidsd_sensor *sensor, struct nidsd_server **server,
                           struct nidsd_error *err)
{
    const struct nidsd_settings *settings = sensor->run->settings;
    if (!nidsd_config_number(settings, NIDSD_CONFIG_PROMETHEUS))
        return true;
    struct endpoint *endpoint = calloc(1, sizeof(*endpoint));
    if (!endpoint)
        return nidsd_error_memory(err);
    endpoint->metrics.sensor = sensor;
    endpoint->metrics.started_ns = nidsd_clock_ns(CLOCK_REALTIME);

    struct nidsd_listen_address address;
    int listener = read_address(settings, &address, err) ? nidsd_listen(&address, err) : -1;
    if (listener < 0) {
        free(endpoint);
        return nidsd_error_prefix(err, "prometheus");
    }
    nidsd_note("metrics are at http://%s/metrics", nidsd_listen_describe(&address).text);
    *server = nidsd_server_new(listener, &dialogue, endpoint, err);
    return *server != NULL;
}
