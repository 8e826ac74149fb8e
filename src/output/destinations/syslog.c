/* filetype: syslog. The messages are those of syslog(3), which would wait for a stalled daemon. */
#include "output/destinations/syslog.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "output/destinations/receiver.h"
#include "output/format.h"

#define LEVELS "emergency|alert|critical|error|warning|notice|info|debug"
#define SHORT_LEVELS "emerg|alert|crit|err|warn"
#define FACILITIES "kern|user|mail|daemon|auth|syslog|lpr|news|uucp|cron|authpriv|ftp"
#define LOCAL_FACILITIES "local0|local1|local2|local3|local4|local5|local6|local7"

enum {
    LONGEST_IDENTITY = 32, /* RFC 3164 */
    HEADER_SIZE = 96,
    FACILITY_STEP = LOG_USER - LOG_KERN,
};

struct syslog {
    struct nidsd_receiver receiver;
    int priority;
    char identity[LONGEST_IDENTITY + 1];
    time_t header_time;
    char header[HEADER_SIZE];
    struct nidsd_json message;
};

int nidsd_syslog_facility(struct nidsd_slice name)
{
    int local = nidsd_text_choice(name, LOCAL_FACILITIES);
    if (local >= 0)
        return LOG_LOCAL0 + local * FACILITY_STEP;
    if (nidsd_text_choice(name, "security") == 0)
        return LOG_AUTH;
    int facility = nidsd_text_choice(name, FACILITIES);
    return facility < 0 ? -1 : facility * FACILITY_STEP;
}

int nidsd_syslog_level(struct nidsd_slice name)
{
    int level = nidsd_text_choice(name, LEVELS);
    return level >= 0 ? level : nidsd_text_choice(name, SHORT_LEVELS);
}

static bool read_priority(struct syslog *log, const struct nidsd_destination_spec *spec,
                          struct nidsd_error *err)
{
    const struct nidsd_list_item *section = spec->section;
    const char *name = nidsd_option_text(section, NIDSD_OPTION_SYSLOG_FACILITY);
    int facility = nidsd_syslog_facility(nidsd_slice_text(name));
    if (facility < 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%sfacility: '%s' is not one of " FACILITIES "|" LOCAL_FACILITIES,
                               section->prefix, name);
    name = nidsd_option_text(section, NIDSD_OPTION_SYSLOG_LEVEL);
    int usual = spec->format->destination ? LOG_ERR : LOG_INFO;
    int level = *name ? nidsd_syslog_level(nidsd_slice_text(name)) : usual;
    log->priority = facility | level;
    return level >= 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%slevel: '%s' is not one of " LEVELS,
                           section->prefix, name);
}

static bool read_identity(struct syslog *log, const struct nidsd_list_item *section,
                          struct nidsd_error *err)
{
    const char *identity = nidsd_option_text(section, NIDSD_OPTION_SYSLOG_IDENTITY);
    size_t length = 0;
    while (identity[length] > ' ' && identity[length] <= '~' && !strchr(":[]", identity[length]))
        length++;
    if (identity[length] || length == 0 || length > LONGEST_IDENTITY)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%sidentity must be one word of up to %d characters, "
                               "without colons or brackets",
                               section->prefix, LONGEST_IDENTITY);
    memcpy(log->identity, identity, length + 1);
    return true;
}

static void *syslog_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    struct syslog *log = calloc(1, sizeof(*log));
    if (!log) {
        nidsd_error_memory(err);
        return NULL;
    }
    const char *path = nidsd_option_text(spec->section, NIDSD_OPTION_SYSLOG_SOCKET);
    if (read_priority(log, spec, err) && read_identity(log, spec->section, err) &&
        nidsd_receiver_init(&log->receiver, spec, path, SOCK_DGRAM, err))
        return log;
    free(log);
    return NULL;
}

static void update_header(struct syslog *log)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    time_t now = time(NULL);
    struct tm local;
    if (now == log->header_time || !localtime_r(&now, &local))
        return;
    log->header_time = now;
    snprintf(log->header, sizeof(log->header),
             "<%d>%.3s %2d %02d:%02d:%02d %s[%d]: ", log->priority,
             months + 3 * (size_t)local.tm_mon, local.tm_mday, local.tm_hour, local.tm_min,
             local.tm_sec, log->identity, (int)getpid());
}

/* A daemon or a relay may end a message at a newline or a NUL, so no control character gets in. */
static struct nidsd_slice make_message(void *state, struct nidsd_slice record)
{
    struct syslog *log = state;
    struct nidsd_json *message = &log->message;
    while (record.length && record.data[record.length - 1] == '\n')
        record.length--;
    update_header(log);
    message->length = 0;
    message->failed = false;
    nidsd_json_raw(message, log->header, strlen(log->header));
    nidsd_json_raw(message, record.data, record.length);
    for (size_t i = 0; i < message->length; i++) {
        if ((uint8_t)message->data[i] < ' ')
            message->data[i] = ' ';
    }
    return nidsd_slice_of(message->data, message->failed ? 0 : message->length);
}

static enum nidsd_delivery syslog_open(void *state, struct nidsd_error *err)
{
    struct syslog *log = state;
    return nidsd_receiver_connect(&log->receiver, err);
}

static enum nidsd_delivery syslog_write(void *state, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    struct syslog *log = state;
    return nidsd_receiver_send(&log->receiver, parcel, make_message, log, err);
}

static void syslog_reopen(void *state)
{
    struct syslog *log = state;
    nidsd_receiver_hang_up(&log->receiver);
}

static void syslog_close(void *state)
{
    struct syslog *log = state;
    nidsd_receiver_hang_up(&log->receiver);
    nidsd_json_release(&log->message);
    free(log);
}

const struct nidsd_destination nidsd_destination_syslog = {
    .filetype = "syslog",
    .create = syslog_create,
    .open = syslog_open,
    .write = syslog_write,
    .reopen = syslog_reopen,
    .close = syslog_close,
};
