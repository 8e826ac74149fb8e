#include "daemon/report/account.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/account/ledger.h"

enum {
    KNOWN_VERSION = 1,
    LARGEST_SUMMARY = 32 << 20,
};

static const char *help_for(const char *name)
{
    struct nidsd_ledger known;
    nidsd_ledger_draw_up(&known, &(struct nidsd_counts){ 0 });
    for (size_t i = 0; i < known.line_count; i++) {
        if (strcmp(known.lines[i].name, name) == 0)
            return known.lines[i].help;
    }
    return NULL;
}

static void add_line(struct nidsd_run_account *account, bool is_lost, const char *stage,
                     const char *reason, uint64_t count)
{
    if (count == 0 || account->line_count == NIDSD_ACCOUNT_LINES)
        return;
    struct nidsd_run_account_line *line = &account->lines[account->line_count++];
    *line = (struct nidsd_run_account_line){ .is_lost = is_lost, .count = count };
    snprintf(line->name, sizeof(line->name), "%s%s%s", stage, *stage ? "." : "", reason);
    line->help = help_for(line->name);
    if (is_lost)
        account->lost += count;
    else
        account->skipped += count;
}

static void add_stage(struct nidsd_run_account *account, bool is_lost, const char *stage,
                      json_t *reasons)
{
    for (void *at = json_object_iter(reasons); at; at = json_object_iter_next(reasons, at))
        add_line(account, is_lost, stage, json_object_iter_key(at),
                 nidsd_member_count(json_object_iter_value(at), ""));
}

/* The summary has "stage.reason" as one key, and a stats record as two. */
static void add_lines(struct nidsd_run_account *account, bool is_lost, json_t *lines)
{
    add_stage(account, is_lost, "", lines);
    for (void *at = json_object_iter(lines); at; at = json_object_iter_next(lines, at))
        add_stage(account, is_lost, json_object_iter_key(at), json_object_iter_value(at));
}

static void read_packets(struct nidsd_run_account *account, json_t *from)
{
    account->seen = nidsd_member_count(from, "packets.seen");
    account->inspected = nidsd_member_count(from, "packets.inspected");
    add_lines(account, true, nidsd_member(from, "packets.lost"));
    add_lines(account, false, nidsd_member(from, "packets.skipped"));
    account->events_lost = nidsd_member_count(from, "events_lost");
}

static const char *port_name(enum nidsd_port_counter counter)
{
    return nidsd_port_counter_info[counter].name;
}

static void read_summary(struct nidsd_run_account *account, json_t *summary)
{
    account->source = NIDSD_ACCOUNT_SUMMARY;
    account->summary = json_incref(summary);
    read_packets(account, summary);
    account->duration = (int64_t)nidsd_member_count(summary, "microseconds");
    account->alerts = nidsd_member_count(summary, "alerts");
    json_t *counters = nidsd_member(summary, "counters");
    account->enforced = json_object_get(counters, port_name(NIDSD_PORT_FORWARDED)) ||
                        json_object_get(counters, port_name(NIDSD_PORT_BLOCKED)) ||
                        json_object_get(counters, port_name(NIDSD_PORT_FORWARD_FAILED));
    account->forwarded = nidsd_member_count(summary, "inline.forwarded");
    account->blocked = nidsd_member_count(summary, "inline.blocked");
    account->failed = nidsd_member_count(summary, "inline.failed");
    account->rules_loaded = nidsd_member_count(summary, "rules.loaded");
    account->rules_unsupported = nidsd_member_count(summary, "rules.unsupported");
    account->rules_malformed = nidsd_member_count(summary, "rules.malformed");
}

static uint64_t engine_count(json_t *stats, enum nidsd_counter counter)
{
    return nidsd_member_count(stats, nidsd_counter_info[counter].name);
}

static void read_verdicts(struct nidsd_run_account *account, json_t *stats)
{
    account->forwarded = nidsd_member_count(stats, port_name(NIDSD_PORT_FORWARDED));
    account->blocked = nidsd_member_count(stats, port_name(NIDSD_PORT_BLOCKED));
    account->failed = nidsd_member_count(stats, port_name(NIDSD_PORT_FORWARD_FAILED));
    account->enforced = account->forwarded || account->blocked || account->failed;
    if (account->enforced)
        return;
    account->forwarded = engine_count(stats, NIDSD_COUNTER_ACCEPTED);
    account->blocked =
        engine_count(stats, NIDSD_COUNTER_BLOCKED) + engine_count(stats, NIDSD_COUNTER_REJECTED);
}

static void read_stats(struct nidsd_run_account *account, json_t *stats)
{
    if (nidsd_member(stats, "packets") || !nidsd_member(stats, "decoder.pkts")) {
        account->source = NIDSD_ACCOUNT_STATS;
        read_packets(account, stats);
    } else {
        account->source = NIDSD_ACCOUNT_FOREIGN_STATS;
        account->lost = nidsd_member_count(stats, "capture.kernel_drops");
        account->seen = nidsd_member_count(stats, "decoder.pkts") + account->lost;
    }
    uint64_t uptime = nidsd_min(nidsd_member_count(stats, "uptime"), UINT32_MAX);
    account->duration = (int64_t)uptime * NIDSD_SECOND_US;
    account->alerts = engine_count(stats, NIDSD_COUNTER_ALERTS);
    read_verdicts(account, stats);
    account->rules_loaded = nidsd_member_count(stats, "detect.engines.rules_loaded");
    account->rules_unsupported = nidsd_member_count(stats, "detect.engines.rules_skipped");
    account->rules_malformed = nidsd_member_count(stats, "detect.engines.rules_failed");
}

static void refuse_summary(struct nidsd_run_account *account, const char *problem)
{
    snprintf(account->summary_problem, sizeof(account->summary_problem), "%s", problem);
}

/* A run that ends writes a last stats record, with the summary's figures. */
static bool agree(json_t *summary, json_t *stats)
{
    return nidsd_member_count(summary, "packets.seen") ==
               nidsd_member_count(stats, "packets.seen") &&
           nidsd_member_count(summary, "alerts") == engine_count(stats, NIDSD_COUNTER_ALERTS);
}

void nidsd_run_account_draw_up(struct nidsd_run_account *account, json_t *summary, int64_t written,
                               const struct nidsd_findings *findings)
{
    json_t *stats = nidsd_member(findings->stats, "stats");
    bool differ = summary && stats && !agree(summary, stats);
    if (nidsd_member_count(summary, "format_version") > KNOWN_VERSION)
        refuse_summary(account, "its format is that of a newer nidsd");
    else if (summary && !json_is_number(nidsd_member(summary, "packets.seen")))
        refuse_summary(account, "it has no ledger");
    else if (differ && findings->stats_time > written)
        refuse_summary(account, "it is of an earlier run than the last stats record");

    if (summary && !account->summary_problem[0]) {
        read_summary(account, summary);
        account->stats_differ = differ;
    } else if (stats) {
        read_stats(account, stats);
    }
    json_decref(summary);
}

static json_t *parse_summary(struct nidsd_run_account *account, int fd, int64_t *written)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        refuse_summary(account, "it is no plain file");
        return NULL;
    }
    if (status.st_size > LARGEST_SUMMARY) {
        refuse_summary(account, "it is larger than 32 MiB");
        return NULL;
    }
    *written = (int64_t)nidsd_min(status.st_mtime, UINT32_MAX) * NIDSD_SECOND_US +
               status.st_mtim.tv_nsec / 1000;
    char *text = malloc(status.st_size + 1);
    ssize_t length = text ? read(fd, text, status.st_size) : -1;
    bool out_of_memory = false;
    json_t *summary =
        length < 0 ? NULL : nidsd_members_parse(nidsd_slice_of(text, length), &out_of_memory);
    if (length < 0 || out_of_memory)
        refuse_summary(account, strerror(out_of_memory ? ENOMEM : errno));
    else if (!summary)
        refuse_summary(account, "it is damaged");
    free(text);
    return summary;
}

void nidsd_run_account_load(struct nidsd_run_account *account, int folder,
                            const struct nidsd_findings *findings)
{
    json_t *summary = NULL;
    int64_t written = 0;
    int fd = openat(folder, "summary.json", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0) {
        summary = parse_summary(account, fd, &written);
        close(fd);
    } else if (errno != ENOENT) {
        refuse_summary(account, strerror(errno));
    }
    nidsd_run_account_draw_up(account, summary, written, findings);
}

void nidsd_run_account_release(struct nidsd_run_account *account)
{
    json_decref(account->summary);
}
