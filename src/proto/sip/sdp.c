#include "proto/sip/sdp.h"

#include "proto/sip/syntax.h"

bool nidsd_sdp_next(struct nidsd_sdp_walk *walk)
{
    while (walk->rest.length) {
        struct nidsd_slice line = nidsd_sip_take_line(&walk->rest);
        if (line.length < 2 || line.data[1] != '=')
            continue;
        walk->type = (char)line.data[0];
        walk->value = nidsd_slice_after(line, 2);
        walk->in_media |= walk->type == 'm';
        return true;
    }
    return false;
}

/* One part of a description, and which types of line it has, so that no other is searched for. */
struct part {
    struct nidsd_slice text;
    uint32_t types;
};

static uint32_t bit_of(char type)
{
    return type >= 'a' && type <= 'z' ? 1U << (type - 'a') : 0;
}

/* Takes a line, and those after it up to the next of this type. */
static struct part take_part(struct nidsd_slice *text, char type)
{
    struct part part = { *text };
    struct nidsd_sdp_walk walk = { *text };
    for (bool first = true; nidsd_sdp_next(&walk) && (first || walk.type != type); first = false) {
        part.types |= bit_of(walk.type);
        *text = walk.rest;
    }
    if (text->length == part.text.length)
        text->length = 0;
    part.text.length -= text->length;
    return part;
}

static bool find_line(struct nidsd_sdp_walk *walk, char type)
{
    while (nidsd_sdp_next(walk)) {
        if (walk->type == type)
            return true;
    }
    return false;
}

static void write_first(struct part part, char type, const char *key, struct nidsd_json *json)
{
    struct nidsd_sdp_walk walk = { part.text };
    if ((part.types & bit_of(type)) && find_line(&walk, type))
        nidsd_json_bytes(json, key, walk.value);
}

static void write_all(struct part part, char type, const char *key, struct nidsd_json *json)
{
    if (!(part.types & bit_of(type)))
        return;
    nidsd_json_array(json, key);
    for (struct nidsd_sdp_walk walk = { part.text }; find_line(&walk, type);)
        nidsd_json_bytes(json, NULL, walk.value);
    nidsd_json_end_array(json);
}

static void write_times(struct part session, struct nidsd_json *json)
{
    if (!(session.types & bit_of('t')))
        return;
    nidsd_json_array(json, "time_descriptions");
    for (struct nidsd_slice rest = session.text; rest.length;) {
        struct part time = take_part(&rest, 't');
        if (!(time.types & bit_of('t')))
            continue;
        nidsd_json_object(json, NULL);
        write_first(time, 't', "time", json);
        write_first(time, 'r', "repeat_time", json);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void write_medium(struct part medium, struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    write_first(medium, 'm', "media", json);
    write_first(medium, 'i', "media_info", json);
    write_all(medium, 'b', "bandwidths", json);
    write_first(medium, 'c', "connection_data", json);
    write_first(medium, 'k', "encryption_key", json);
    write_all(medium, 'a', "attributes", json);
    nidsd_json_end_object(json);
}

void nidsd_sdp_describe(struct nidsd_slice body, struct nidsd_json *json)
{
    struct part session = take_part(&body, 'm');
    nidsd_json_object(json, "sdp");
    write_first(session, 'o', "origin", json);
    write_first(session, 's', "session_name", json);
    write_first(session, 'i', "session_info", json);
    write_first(session, 'u', "uri", json);
    write_first(session, 'e', "email", json);
    write_first(session, 'p', "phone_number", json);
    write_first(session, 'c', "connection_data", json);
    write_all(session, 'b', "bandwidths", json);
    write_times(session, json);
    write_first(session, 'z', "timezone", json);
    write_first(session, 'k', "encryption_key", json);
    write_all(session, 'a', "attributes", json);
    struct part medium = take_part(&body, 'm');
    if (medium.types) {
        nidsd_json_array(json, "media_descriptions");
        for (; medium.types; medium = take_part(&body, 'm'))
            write_medium(medium, json);
        nidsd_json_end_array(json);
    }
    nidsd_json_end_object(json);
}
