/* Reads EVE text, which is hostile, and keeps in bounded memory what the page shows of it. */
#pragma once

#include "base/json.h"
#include "daemon/report/ranking.h"
#include "daemon/report/samples.h"
#include "daemon/report/timeline.h"

enum {
    NIDSD_FINDINGS_ROOM = 65536
};

struct nidsd_line_counts {
    uint64_t all; /* but the empty ones */
    uint64_t damaged;
    uint64_t overlong;
};

struct nidsd_findings {
    uint64_t alerts;
    uint64_t by_grade[NIDSD_GRADES];
    uint64_t blocked;
    uint64_t without_time;
    bool has_zone;
    int64_t zone; /* that of the first alert; all times are shown in it */
    struct nidsd_timeline timeline;
    struct nidsd_ranking rules;
    struct nidsd_ranking sources;
    struct nidsd_ranking destinations;
    struct nidsd_alert_samples samples;
    json_t *stats;      /* the latest stats record, or NULL */
    int64_t stats_time; /* UTC */
    struct nidsd_line_counts lines;
    bool out_of_memory;

    /* Of the file that is being read: */
    struct nidsd_line_counts file_lines;
    struct nidsd_json partial_line;
    bool in_overlong_line;
    struct nidsd_json stats_lines[2]; /* the last, and the one before in case that is damaged */
};

/* The room is that of each ranking. NULL when memory runs out. */
struct nidsd_findings *nidsd_findings_new(size_t room);
/* The text may be cut anywhere. */
void nidsd_findings_feed(struct nidsd_findings *findings, struct nidsd_slice text);
/* Returns the counts of the text since the last call. */
struct nidsd_line_counts nidsd_findings_end_file(struct nidsd_findings *findings);
/* Sorts everything, after the last file. */
void nidsd_findings_finish(struct nidsd_findings *findings);
void nidsd_findings_free(struct nidsd_findings *findings);
