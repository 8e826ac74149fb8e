/* What can be subscribed to, and the fields of each such event. */
#pragma once

#include "rows/rows.h"
#include "script/binding.h"

/* The kinds of rows come first, under their own numbers. */
enum nidsd_topic {
    NIDSD_TOPIC_START = NIDSD_ROW_COUNT,
    NIDSD_TOPIC_GROWN,
    NIDSD_TOPIC_ALERT,
    NIDSD_TOPIC_TIMER,
    NIDSD_TOPIC_TRANSACTION, /* the first of one for each enum nidsd_app_id */
    NIDSD_TOPIC_COUNT = NIDSD_TOPIC_TRANSACTION + NIDSD_APP_COUNT,
};

/* An event on its way through the handlers. */
struct nidsd_occasion {
    struct nidsd_script_event event;
    enum nidsd_topic topic;
    const struct nidsd_row *row; /* of a topic that has a kind */
    const struct nidsd_rows *rows;
    bool has_connection;
    struct nidsd_connection connection; /* filled when it is first needed */
};

/* NULL if its events have no columns. */
const struct nidsd_row_kind *nidsd_topic_kind(enum nidsd_topic topic);

/* A field is a column of the topic's kind, or else one of those that every connection has. */

/* Raises an error if there is none of that name. */
unsigned nidsd_topic_field_need(lua_State *lua, enum nidsd_topic topic, struct nidsd_slice name);
const struct nidsd_column *nidsd_topic_field(enum nidsd_topic topic, unsigned field);
/* NULL if it is unset. The result may be "space". */
const struct nidsd_cell *nidsd_occasion_read(struct nidsd_occasion *occasion, unsigned field,
                                             struct nidsd_cell *space);

struct nidsd_rule_info;

void nidsd_alert_row(struct nidsd_row *row, const struct nidsd_script_event *event,
                     const struct nidsd_rule_info *rule, const char *action, bool blocked);
