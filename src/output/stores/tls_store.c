/* The "tls-store" output: the certificate chains that tls.store asks for, each with a note. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/base64.h"
#include "base/error.h"
#include "base/text.h"
#include "output/format.h"
#include "output/stores/store.h"
#include "proto/app.h"

enum {
    PEM_LINE_BYTES = 48,
    MAX_NOTE_VALUE = 2048,
};

struct tls_store {
    struct nidsd_store *store;
    struct nidsd_json text;
};

static void *tls_store_open(const struct nidsd_list_item *section,
                            const struct nidsd_ruleset *ruleset, struct nidsd_worker *worker,
                            struct nidsd_error *err)
{
    struct tls_store *output = calloc(1, sizeof(*output));
    if (!output)
        nidsd_error_memory(err);
    nidsd_worker_subscribe(worker, NIDSD_EVENT_TRANSACTION, "tls");
    return output;
}

static void tls_store_attach(void *instance, struct nidsd_store *store)
{
    ((struct tls_store *)instance)->store = store;
}

static void tls_store_close(void *instance)
{
    struct tls_store *output = instance;
    nidsd_json_release(&output->text);
    free(output);
}

static void add(struct nidsd_json *text, const char *words)
{
    nidsd_json_raw(text, words, strlen(words));
}

static void add_pem(struct nidsd_json *text, struct nidsd_slice certificate)
{
    add(text, "-----BEGIN CERTIFICATE-----\n");
    for (; certificate.length; certificate = nidsd_slice_after(certificate, PEM_LINE_BYTES)) {
        char line[2 * PEM_LINE_BYTES];
        nidsd_json_raw(text, line,
                       nidsd_base64_encode(line, nidsd_slice_first(certificate, PEM_LINE_BYTES)));
        add(text, "\n");
    }
    add(text, "-----END CERTIFICATE-----\n");
}

static void add_line(struct nidsd_json *text, const char *label, struct nidsd_slice value)
{
    char printable[MAX_NOTE_VALUE];
    snprintf(printable, sizeof(printable), "%-19s", label);
    add(text, printable);
    nidsd_text_printable(printable, sizeof(printable), value);
    add(text, printable);
    add(text, "\n");
}

static void add_number(struct nidsd_json *text, const char *label, uint64_t number)
{
    char digits[NIDSD_DECIMAL_SIZE];
    add_line(text, label, nidsd_slice_of(digits, nidsd_text_decimal(digits, number) - digits));
}

static void add_address(struct nidsd_json *text, const char *label, const struct nidsd_tuple *tuple,
                        unsigned side)
{
    char address[NIDSD_ADDRESS_TEXT_SIZE];
    nidsd_address_text(address, &tuple->addresses[side], tuple->ip_version);
    add_line(text, label, nidsd_slice_text(address));
}

static void add_time(struct nidsd_json *text, uint64_t time_ns)
{
    time_t seconds = (time_t)(time_ns / NIDSD_NS_PER_SECOND);
    struct tm parts;
    char time[64];
    size_t length = 0;
    if (localtime_r(&seconds, &parts))
        length = strftime(time, sizeof(time), "%m/%d/%Y-%H:%M:%S", &parts);
    snprintf(time + length, sizeof(time) - length, ".%06u",
             (unsigned)(time_ns % NIDSD_NS_PER_SECOND / 1000));
    add_line(text, "TIME:", nidsd_slice_text(time));
}

static void add_note(struct nidsd_json *text, const struct nidsd_event *event,
                     enum nidsd_direction direction)
{
    static const char *const fields[][2] = {
        { "TLS SUBJECT:", "tls.cert_subject" },
        { "TLS ISSUERDN:", "tls.cert_issuer" },
        { "TLS FINGERPRINT:", "tls.cert_fingerprint" },
    };
    const struct nidsd_tuple *tuple = &event->flow->tuple;
    add_time(text, event->time_ns);
    add_address(text, "SRC IP:", tuple, 0);
    add_address(text, "DST IP:", tuple, 1);
    add_number(text, "PROTO:", tuple->protocol);
    add_number(text, "SRC PORT:", tuple->ports[0]);
    add_number(text, "DST PORT:", tuple->ports[1]);
    for (size_t i = 0; i < NIDSD_COUNT_OF(fields); i++) {
        struct nidsd_slice value;
        if (nidsd_field_read(event->parser, event->tx, direction, fields[i][1], 0, &value))
            add_line(text, fields[i][0], value);
    }
}

/* Leaves the text empty. */
static bool put(struct tls_store *output, const struct nidsd_event *event,
                enum nidsd_direction direction, uint64_t id, const char *extension)
{
    struct nidsd_json *text = &output->text;
    char name[NIDSD_STORE_NAME_SIZE];
    snprintf(name, sizeof(name), "%s%llu.%u-%llu.%s", direction == NIDSD_TO_SERVER ? "client-" : "",
             (unsigned long long)(event->time_ns / NIDSD_NS_PER_SECOND),
             (unsigned)(event->time_ns % NIDSD_NS_PER_SECOND / 1000), (unsigned long long)id,
             extension);
    bool taken =
        !text->failed &&
        nidsd_store_put_whole(output->store, nidsd_slice_of(text->data, text->length), name);
    if (text->failed)
        nidsd_store_lose(output->store);
    text->length = 0;
    text->failed = false;
    return taken;
}

static void store_chain(struct tls_store *output, const struct nidsd_event *event,
                        enum nidsd_direction direction)
{
    struct nidsd_slice certificate;
    uint32_t count = 0;
    for (; nidsd_field_read(event->parser, event->tx, direction, "tls.certs", count, &certificate);
         count++)
        add_pem(&output->text, certificate);
    if (count == 0)
        return;
    uint64_t id = nidsd_store_new_id(output->store);
    if (!put(output, event, direction, id, "pem"))
        return;
    add_note(&output->text, event, direction);
    put(output, event, direction, id, "meta");
}

static bool tls_store_write(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type == NIDSD_EVENT_TRANSACTION && event->flow->app_id == NIDSD_APP_TLS &&
        event->parser->app->to_store) {
        store_chain(instance, event, NIDSD_TO_CLIENT);
        store_chain(instance, event, NIDSD_TO_SERVER);
    }
    return false;
}

const struct nidsd_format nidsd_format_tls_store = {
    .name = "tls-store",
    .folder = NIDSD_OPTION_CERTIFICATE_FOLDER,
    .open = tls_store_open,
    .attach = tls_store_attach,
    .write = tls_store_write,
    .close = tls_store_close,
};
