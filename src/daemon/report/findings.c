#include "daemon/report/findings.h"

#include <stdlib.h>

enum {
    LONGEST_LINE = 4 << 20,
    CATEGORY_SIZE = 96,
};

struct nidsd_findings *nidsd_findings_new(size_t room)
{
    struct nidsd_findings *findings = calloc(1, sizeof(*findings));
    if (findings && nidsd_timeline_init(&findings->timeline) &&
        nidsd_ranking_init(&findings->rules, room) &&
        nidsd_ranking_init(&findings->sources, room) &&
        nidsd_ranking_init(&findings->destinations, room))
        return findings;
    nidsd_findings_free(findings);
    return NULL;
}

void nidsd_findings_free(struct nidsd_findings *findings)
{
    if (!findings)
        return;
    nidsd_timeline_release(&findings->timeline);
    nidsd_ranking_release(&findings->rules);
    nidsd_ranking_release(&findings->sources);
    nidsd_ranking_release(&findings->destinations);
    json_decref(findings->stats);
    nidsd_json_release(&findings->partial_line);
    for (size_t i = 0; i < NIDSD_COUNT_OF(findings->stats_lines); i++)
        nidsd_json_release(&findings->stats_lines[i]);
    free(findings);
}

static int64_t time_of(struct nidsd_findings *findings, json_t *record)
{
    int64_t utc;
    int64_t zone;
    if (!nidsd_moment_parse(nidsd_member_text(record, "timestamp"), &utc, &zone))
        return NIDSD_NO_TIME;
    if (!findings->has_zone)
        findings->zone = zone;
    findings->has_zone = true;
    return utc + findings->zone;
}

static void count_rule(struct nidsd_findings *findings, const struct nidsd_logged_alert *alert)
{
    struct nidsd_address key = { .words = { alert->gid, alert->sid } };
    struct nidsd_ranked *rule = nidsd_ranking_add(&findings->rules, key, alert);
    nidsd_alert_samples_offer(&findings->samples, alert, rule->count);
    if (rule->count > 1)
        return;
    char text[NIDSD_MESSAGE_SIZE];
    nidsd_member_copy(text, sizeof(text), nidsd_member_text(alert->record, "alert.signature"));
    rule->message = strdup(text);
    nidsd_member_copy(text, CATEGORY_SIZE, nidsd_member_text(alert->record, "alert.category"));
    rule->category = strdup(text);
    findings->out_of_memory |= !rule->message || !rule->category;
}

static void count_host(struct nidsd_ranking *hosts, const struct nidsd_logged_alert *alert,
                       const char *key)
{
    struct nidsd_address address;
    if (nidsd_address_parse(nidsd_member_text(alert->record, key), &address))
        nidsd_ranking_add(hosts, address, alert);
}

static void count_alert(struct nidsd_findings *findings, json_t *record)
{
    uint64_t severity = nidsd_member_count(record, "alert.severity");
    struct nidsd_logged_alert alert = {
        .record = record,
        .time = time_of(findings, record),
        .gid = nidsd_member(record, "alert.gid") ? nidsd_member_count(record, "alert.gid") : 1,
        .sid = nidsd_member_count(record, "alert.signature_id"),
        .grade = severity ? nidsd_min(severity, NIDSD_GRADES) - 1 : NIDSD_GRADES - 1,
        .blocked = nidsd_slice_is(nidsd_member_text(record, "alert.action"), "blocked"),
    };
    findings->alerts++;
    findings->by_grade[alert.grade]++;
    findings->blocked += alert.blocked;
    if (alert.time == NIDSD_NO_TIME)
        findings->without_time++;
    else
        nidsd_timeline_add(&findings->timeline, alert.time, alert.grade);
    count_rule(findings, &alert);
    count_host(&findings->sources, &alert, "src_ip");
    count_host(&findings->destinations, &alert, "dest_ip");
}

/* False if the line is damaged. */
static bool parse_record(struct nidsd_findings *findings, struct nidsd_slice line)
{
    json_t *record = nidsd_members_parse(line, &findings->out_of_memory);
    struct nidsd_slice type = nidsd_member_text(record, "event_type");
    bool is_sound = type.length > 0;
    if (nidsd_slice_is(type, "alert")) {
        is_sound = json_is_number(nidsd_member(record, "alert.signature_id"));
        if (is_sound)
            count_alert(findings, record);
    }
    json_decref(record);
    return is_sound;
}

/* What follows the first "event_type" key; empty without one. No string has a bare quote. */
static struct nidsd_slice after_type_key(struct nidsd_slice text)
{
    static const char key[] = "\"event_type\":";
    const uint8_t *found = text.length ? memmem(text.data, text.length, key, strlen(key)) : NULL;
    size_t offset = found ? found - text.data + strlen(key) : text.length;
    return nidsd_slice_trim(nidsd_slice_after(text, offset));
}

static void keep_stats_line(struct nidsd_findings *findings, struct nidsd_slice line)
{
    struct nidsd_json spare = findings->stats_lines[1];
    findings->stats_lines[1] = findings->stats_lines[0];
    spare.length = 0;
    nidsd_json_raw(&spare, line.data, line.length);
    findings->stats_lines[0] = spare;
    findings->out_of_memory |= spare.failed;
}

/* Parsing is slow, so other records get only a glance. False if the line is damaged. */
static bool read_record(struct nidsd_findings *findings, struct nidsd_slice line)
{
    if (line.data[0] != '{' || line.data[line.length - 1] != '}')
        return false;
    struct nidsd_slice type = after_type_key(line);
    /* A second type shows a record that was cut off, with a later one behind it. */
    if (type.length == 0 || nidsd_slice_starts(type, "\"alert\"") || after_type_key(type).length)
        return parse_record(findings, line);
    if (nidsd_slice_starts(type, "\"stats\""))
        keep_stats_line(findings, line);
    return true;
}

static void read_line(struct nidsd_findings *findings, struct nidsd_slice line)
{
    line = nidsd_slice_trim(line);
    if (line.length == 0)
        return;
    findings->file_lines.all++;
    findings->file_lines.damaged += !read_record(findings, line);
}

static void extend_line(struct nidsd_findings *findings, struct nidsd_slice piece)
{
    /* logrotate's copytruncate can leave a hole of zeros before a record. */
    while (findings->partial_line.length == 0 && piece.length && piece.data[0] == 0)
        piece = nidsd_slice_after(piece, 1);
    findings->in_overlong_line |= findings->partial_line.length + piece.length > LONGEST_LINE;
    if (!findings->in_overlong_line)
        nidsd_json_raw(&findings->partial_line, piece.data, piece.length);
    findings->out_of_memory |= findings->partial_line.failed;
}

static void end_line(struct nidsd_findings *findings)
{
    struct nidsd_json *line = &findings->partial_line;
    if (findings->in_overlong_line) {
        findings->file_lines.all++;
        findings->file_lines.overlong++;
    } else {
        read_line(findings, nidsd_slice_of(line->data, line->length));
    }
    line->length = 0;
    findings->in_overlong_line = false;
}

void nidsd_findings_feed(struct nidsd_findings *findings, struct nidsd_slice text)
{
    while (text.length) {
        size_t length = nidsd_slice_find(text, '\n');
        extend_line(findings, nidsd_slice_first(text, length));
        if (length < text.length)
            end_line(findings);
        text = nidsd_slice_after(text, length + 1);
    }
}

/* False if the line is damaged. */
static bool parse_stats(struct nidsd_findings *findings, const struct nidsd_json *line)
{
    json_t *record =
        nidsd_members_parse(nidsd_slice_of(line->data, line->length), &findings->out_of_memory);
    int64_t utc;
    int64_t zone;
    bool is_sound = json_is_object(nidsd_member(record, "stats")) &&
                    nidsd_moment_parse(nidsd_member_text(record, "timestamp"), &utc, &zone);
    if (is_sound && (!findings->stats || utc >= findings->stats_time)) {
        json_decref(findings->stats);
        findings->stats = json_incref(record);
        findings->stats_time = utc;
    }
    json_decref(record);
    return is_sound;
}

struct nidsd_line_counts nidsd_findings_end_file(struct nidsd_findings *findings)
{
    end_line(findings);
    for (size_t i = NIDSD_COUNT_OF(findings->stats_lines); i-- > 0;) {
        struct nidsd_json *line = &findings->stats_lines[i];
        if (line->length && !parse_stats(findings, line))
            findings->file_lines.damaged++;
        line->length = 0;
    }
    struct nidsd_line_counts counts = findings->file_lines;
    findings->file_lines = (struct nidsd_line_counts){ 0 };
    findings->lines.all += counts.all;
    findings->lines.damaged += counts.damaged;
    findings->lines.overlong += counts.overlong;
    return counts;
}

void nidsd_findings_finish(struct nidsd_findings *findings)
{
    nidsd_timeline_finish(&findings->timeline);
    nidsd_ranking_finish(&findings->rules);
    nidsd_ranking_finish(&findings->sources);
    nidsd_ranking_finish(&findings->destinations);
    nidsd_alert_samples_finish(&findings->samples);
}
