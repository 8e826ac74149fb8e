/* What rules have noted about a flow or a packet. */
#include "output/eve/eve.h"

/* Flowbits with such names label the traffic, and are listed apart. */
static const char traffic_id[] = "traffic/id/";
static const char traffic_label[] = "traffic/label/";

/* An array or object that is left out if it gets no member. */
struct group {
    size_t start;
    size_t content;
};

static struct group open_group(struct nidsd_json *json, const char *key, const char *bracket)
{
    struct group group = { .start = json->length };
    nidsd_json_key(json, key);
    nidsd_json_raw(json, bracket, 1);
    group.content = json->length;
    return group;
}

static void close_group(struct nidsd_json *json, struct group group, const char *bracket)
{
    if (json->length == group.content) {
        json->length = group.start;
        return;
    }
    nidsd_json_drop_comma(json);
    nidsd_json_raw(json, bracket, 1);
    nidsd_json_raw(json, ",", 1);
}

static struct nidsd_slice name_of(const struct nidsd_event *event,
                                  const struct nidsd_variable *variable)
{
    return nidsd_slice_text(nidsd_event_variable_name(event, variable));
}

static const char *prefix_of(struct nidsd_slice name)
{
    if (nidsd_slice_starts(name, traffic_id))
        return traffic_id;
    return nidsd_slice_starts(name, traffic_label) ? traffic_label : "";
}

static void write_bits(const struct nidsd_event *event, const struct nidsd_variable *list,
                       const char *key, const char *prefix, struct nidsd_json *json)
{
    struct group group = open_group(json, key, "[");
    for (; list; list = list->next) {
        if (list->kind != NIDSD_VARIABLE_BIT)
            continue;
        struct nidsd_slice name = name_of(event, list);
        if (strcmp(prefix_of(name), prefix) == 0)
            nidsd_json_bytes(json, NULL, nidsd_slice_after(name, strlen(prefix)));
    }
    close_group(json, group, "]");
}

static void write_numbers(const struct nidsd_event *event, const struct nidsd_variable *list,
                          struct nidsd_json *json)
{
    struct group group = open_group(json, "flowints", "{");
    for (; list; list = list->next) {
        if (list->kind != NIDSD_VARIABLE_NUMBER)
            continue;
        nidsd_json_escaped_key(json, name_of(event, list));
        nidsd_json_number(json, NULL, list->number);
    }
    close_group(json, group, "}");
}

static void write_texts(const struct nidsd_event *event, const struct nidsd_variable *list,
                        const char *key, struct nidsd_json *json)
{
    struct group group = open_group(json, key, "[");
    for (; list; list = list->next) {
        if (list->kind != NIDSD_VARIABLE_TEXT)
            continue;
        nidsd_json_object(json, NULL);
        nidsd_json_escaped_key(json, name_of(event, list));
        nidsd_json_printable(json, NULL, nidsd_slice_of(list->text, list->number));
        nidsd_json_end_object(json);
    }
    close_group(json, group, "]");
}

void nidsd_eve_variables(const struct nidsd_event *event, struct nidsd_json *json)
{
    const struct nidsd_variable *of_flow = event->flow ? event->flow->variables : NULL;
    if (!of_flow && !event->packet_variables)
        return;
    struct group traffic = open_group(json, "traffic", "{");
    write_bits(event, of_flow, "id", traffic_id, json);
    write_bits(event, of_flow, "label", traffic_label, json);
    close_group(json, traffic, "}");

    struct group metadata = open_group(json, "metadata", "{");
    write_bits(event, of_flow, "flowbits", "", json);
    write_numbers(event, of_flow, json);
    write_texts(event, of_flow, "flowvars", json);
    write_texts(event, event->packet_variables, "pktvars", json);
    close_group(json, metadata, "}");
}
