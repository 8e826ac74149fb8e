/* The "smtp" and "email" objects of eve.json. */
#include "proto/eve_values.h"
#include "proto/log_settings.h"
#include "proto/smtp/session.h"

enum {
    ALWAYS = 1 << NIDSD_MAIL_FROM | 1 << NIDSD_MAIL_TO | 1 << NIDSD_MAIL_CC,
    EXTENDED = 1 << NIDSD_MAIL_BCC | 1 << NIDSD_MAIL_MESSAGE_ID | 1 << NIDSD_MAIL_SUBJECT |
               1 << NIDSD_MAIL_X_MAILER | 1 << NIDSD_MAIL_USER_AGENT,
    ADDRESS_LISTS = 1 << NIDSD_MAIL_TO | 1 << NIDSD_MAIL_CC | 1 << NIDSD_MAIL_BCC,
};

struct log_options {
    uint32_t headers; /* a bit for each enum nidsd_mail_header, beyond those always logged */
    bool body_md5;
    bool subject_md5;
};

static const char *const header_keys[NIDSD_MAIL_HEADER_COUNT] = {
    [NIDSD_MAIL_FROM] = "from",
    [NIDSD_MAIL_TO] = "to",
    [NIDSD_MAIL_CC] = "cc",
    [NIDSD_MAIL_REPLY_TO] = "reply_to",
    [NIDSD_MAIL_BCC] = "bcc",
    [NIDSD_MAIL_MESSAGE_ID] = "message_id",
    [NIDSD_MAIL_SUBJECT] = "subject",
    [NIDSD_MAIL_X_MAILER] = "x_mailer",
    [NIDSD_MAIL_USER_AGENT] = "user_agent",
    [NIDSD_MAIL_RECEIVED] = "received",
    [NIDSD_MAIL_X_ORIGINATING_IP] = "x_originating_ip",
    [NIDSD_MAIL_IN_REPLY_TO] = "in_reply_to",
    [NIDSD_MAIL_REFERENCES] = "references",
    [NIDSD_MAIL_IMPORTANCE] = "importance",
    [NIDSD_MAIL_PRIORITY] = "priority",
    [NIDSD_MAIL_SENSITIVITY] = "sensitivity",
    [NIDSD_MAIL_ORGANIZATION] = "organization",
    [NIDSD_MAIL_CONTENT_MD5] = "content_md5",
    [NIDSD_MAIL_DATE] = "date",
};

/* Other names are passed over, as the example in Suricata's own settings file has one. */
static bool add_header(void *user, struct nidsd_slice name)
{
    struct log_options *options = user;
    int header = nidsd_mail_header_named(name);
    if (header >= 0)
        options->headers |= 1U << header;
    return true;
}

static bool add_digest(void *user, struct nidsd_slice name)
{
    struct log_options *options = user;
    if (nidsd_slice_is(name, "body"))
        options->body_md5 = true;
    else if (nidsd_slice_is(name, "subject"))
        options->subject_md5 = true;
    else
        return false;
    return true;
}

void *nidsd_smtp_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct log_options options = { nidsd_log_switch(&log, "extended", false) ? EXTENDED : 0 };
    nidsd_log_list(&log, "custom", add_header, &options);
    nidsd_log_list(&log, "md5", add_digest, &options);
    return nidsd_log_result(&log, &options, sizeof(options));
}

static void write_list(struct nidsd_json *json, const char *key, const struct nidsd_smtp_list *list,
                       bool last_first)
{
    uint32_t count = nidsd_smtp_list_count(list);
    if (count == 0)
        return;
    nidsd_json_array(json, key);
    for (uint32_t i = 0; i < count; i++)
        nidsd_json_bytes(json, NULL, nidsd_smtp_list_at(list, last_first ? count - 1 - i : i));
    nidsd_json_end_array(json);
}

static void write_addresses(struct nidsd_json *json, const char *key, struct nidsd_slice list)
{
    nidsd_json_array(json, key);
    while (list.length) {
        struct nidsd_slice address = nidsd_mail_next_address(&list);
        if (address.length)
            nidsd_json_bytes(json, NULL, address);
    }
    nidsd_json_end_array(json);
}

static void write_headers(struct nidsd_json *json, const struct nidsd_smtp_tx *tx, uint32_t headers)
{
    for (unsigned header = 0; headers >> header; header++) {
        struct nidsd_slice value;
        if (!(headers >> header & 1) || !nidsd_mail_header(tx, header, 0, &value))
            continue;
        if (header == NIDSD_MAIL_RECEIVED)
            write_list(json, header_keys[header], &tx->received, false);
        else if (ADDRESS_LISTS >> header & 1)
            write_addresses(json, header_keys[header], value);
        else
            nidsd_json_bytes(json, header_keys[header], value);
    }
}

static void write_md5(struct nidsd_json *json, const char *key, const uint8_t *digest)
{
    nidsd_json_hex(json, key, nidsd_slice_of(digest, NIDSD_MD5_SIZE), NIDSD_HEX_PLAIN);
}

static void write_chosen(struct nidsd_json *json, const struct nidsd_smtp_tx *tx,
                         const struct log_options *options)
{
    struct nidsd_slice subject;
    write_headers(json, tx, options->headers & ~ALWAYS);
    if (options->subject_md5 && nidsd_mail_header(tx, NIDSD_MAIL_SUBJECT, 0, &subject)) {
        struct nidsd_running_digests digests;
        nidsd_running_digests_start(&digests, 1 << NIDSD_MD5);
        nidsd_running_digests_add(&digests, subject);
        nidsd_running_digests_end(&digests);
        write_md5(json, "subject_md5", digests.results[NIDSD_MD5]);
    }
    if (options->body_md5 && tx->has_body_md5)
        write_md5(json, "body_md5", tx->body_md5);
}

static void write_email(struct nidsd_json *json, const struct nidsd_smtp_tx *tx,
                        const struct log_options *options)
{
    nidsd_json_object(json, "email");
    write_headers(json, tx, ALWAYS);
    nidsd_json_text(json, "status", "PARSE_DONE");
    write_list(json, "attachment", &tx->attachments, false);
    write_list(json, "url", &tx->urls, true);
    if (options)
        write_chosen(json, tx, options);
    nidsd_json_end_object(json);
}

bool nidsd_smtp_describe(struct nidsd_parser *parser, struct nidsd_tx *base,
                         const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_smtp_session *session = parser->app->own;
    const struct nidsd_smtp_tx *tx = (const struct nidsd_smtp_tx *)base;
    bool is_record = !how->for_alert && !how->for_file;
    if (is_record && !tx->has_client)
        return false;
    if (is_record)
        nidsd_json_number(json, "tx_id", base->id);
    nidsd_json_object(json, "smtp");
    if (session->has_helo)
        nidsd_json_bytes(json, "helo", nidsd_bytes_slice(&session->helo));
    if (tx->has_sender)
        nidsd_json_bytes(json, "mail_from", nidsd_bytes_slice(&tx->sender));
    write_list(json, "rcpt_to", &tx->recipients, false);
    nidsd_json_end_object(json);
    if (tx->has_email)
        write_email(json, tx, how->options);
    return true;
}
