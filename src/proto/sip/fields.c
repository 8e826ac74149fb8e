/* The SIP and SDP keywords. */
#include "proto/sip/sdp.h"
#include "proto/sip/sip.h"

/* The fields' arguments. No two are equal, as the bookmark tells fields apart by them. */
enum line_part {
    METHOD,
    URI,
    REQUEST_LINE,
    VERSION,
    CODE,
    REASON,
    RESPONSE_LINE,
};

enum header_name {
    FROM = RESPONSE_LINE + 1,
    TO,
    VIA,
    USER_AGENT,
    CONTENT_TYPE,
    CONTENT_LENGTH,
};

/* Added to the letter of an SDP line. */
enum {
    IN_SESSION = 0x100,
    IN_MEDIA = 0x200,
};

static bool get_line_part(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value)
{
    struct nidsd_sip_line line;
    if (!nidsd_sip_line_of((const struct nidsd_sip_tx *)query->tx, &line))
        return false;
    const struct nidsd_slice parts[] = {
        [METHOD] = line.method,       [URI] = line.uri,   [REQUEST_LINE] = line.whole,
        [VERSION] = line.version,     [CODE] = line.code, [REASON] = line.reason,
        [RESPONSE_LINE] = line.whole,
    };
    *value = parts[query->argument];
    return line.is_response ? query->argument >= VERSION : query->argument <= VERSION;
}

static struct nidsd_sip_bookmark *bookmark_for(const struct nidsd_field_query *query)
{
    struct nidsd_sip_bookmark *mark = &((struct nidsd_sip_tx *)query->tx)->bookmark;
    if (mark->argument != query->argument || mark->index > query->index)
        *mark = (struct nidsd_sip_bookmark){ query->argument };
    return mark;
}

static bool get_header(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    static const struct {
        const char *name;
        char compact;
    } names[] = {
        [FROM] = { "From", 'f' },
        [TO] = { "To", 't' },
        [VIA] = { "Via", 'v' },
        [USER_AGENT] = { "User-Agent", 0 },
        [CONTENT_TYPE] = { "Content-Type", 'c' },
        [CONTENT_LENGTH] = { "Content-Length", 'l' },
    };
    struct nidsd_sip_bookmark *mark = bookmark_for(query);
    struct nidsd_slice headers = nidsd_sip_headers_of((const struct nidsd_sip_tx *)query->tx);
    struct nidsd_slice rest = nidsd_slice_after(headers, mark->offset);
    for (struct nidsd_sip_header header; nidsd_sip_next_header(&rest, &header);) {
        if (!nidsd_sip_header_is(&header, names[query->argument].name,
                                 names[query->argument].compact))
            continue;
        mark->offset = headers.length - rest.length;
        *value = header.value;
        if (mark->index++ == query->index)
            return true;
    }
    return false;
}

static bool get_sdp_line(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    struct nidsd_slice body = nidsd_sip_body_of((const struct nidsd_sip_tx *)query->tx);
    if (!nidsd_sdp_is_description(body))
        return false;
    struct nidsd_sip_bookmark *mark = bookmark_for(query);
    struct nidsd_sdp_walk walk = { nidsd_slice_after(body, mark->offset), mark->in_media };
    while (nidsd_sdp_next(&walk)) {
        if ((uintptr_t)((uint8_t)walk.type | (walk.in_media ? IN_MEDIA : IN_SESSION)) !=
            query->argument)
            continue;
        mark->offset = body.length - walk.rest.length;
        mark->in_media = walk.in_media;
        *value = walk.value;
        if (mark->index++ == query->index)
            return true;
    }
    return false;
}

static bool get_headers(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        struct nidsd_slice *value)
{
    *value = nidsd_sip_headers_of((const struct nidsd_sip_tx *)query->tx);
    return value->length != 0;
}

static bool get_body(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    *value = nidsd_sip_body_of((const struct nidsd_sip_tx *)query->tx);
    return value->length != 0;
}

/* Both ends send requests and responses, so every field is in both directions. */
/* clang-format off */
#define HEAD .stage = { NIDSD_SIP_STAGE_HEAD, NIDSD_SIP_STAGE_HEAD }
#define DONE .stage = { NIDSD_SIP_STAGE_DONE, NIDSD_SIP_STAGE_DONE }
#define OF_LINE(part) HEAD, .argument = (part), .bytes = get_line_part
#define OF_HEADER(name) HEAD, .multiple = true, .argument = (name), .bytes = get_header
#define OF_SESSION(type) DONE, .argument = IN_SESSION | (type), .bytes = get_sdp_line
#define OF_MEDIA(type) DONE, .multiple = true, .argument = IN_MEDIA | (type), .bytes = get_sdp_line

const struct nidsd_field nidsd_sip_fields[] = {
    { "sip.method", "A request's method", OF_LINE(METHOD), .weak = true },
    { "sip.uri", "A request's URI", OF_LINE(URI) },
    { "sip.request_line", "A request's first line", OF_LINE(REQUEST_LINE) },
    { "sip.protocol", "The version in the first line", OF_LINE(VERSION), .weak = true },
    { "sip.stat_code", "A response's code", OF_LINE(CODE), .weak = true },
    { "sip.stat_msg", "A response's reason", OF_LINE(REASON) },
    { "sip.response_line", "A response's first line", OF_LINE(RESPONSE_LINE) },
    { "sip.from", "Each From or f header", OF_HEADER(FROM) },
    { "sip.to", "Each To or t header", OF_HEADER(TO) },
    { "sip.via", "Each Via or v header", OF_HEADER(VIA) },
    { "sip.user_agent", "Each User-Agent header", OF_HEADER(USER_AGENT) },
    { "sip.content_type", "Each Content-Type or c header", OF_HEADER(CONTENT_TYPE) },
    { "sip.content_length", "Each Content-Length or l header", OF_HEADER(CONTENT_LENGTH) },
    { "sip_header", "All the headers, as they were sent", HEAD, .bytes = get_headers },
    { "sip_body", "The body", DONE, .bytes = get_body },
    { "sdp.origin", "The session's o= line", OF_SESSION('o') },
    { "sdp.session_name", "The session's s= line", OF_SESSION('s') },
    { "sdp.session_info", "The session's i= line", OF_SESSION('i') },
    { "sdp.uri", "The session's u= line", OF_SESSION('u') },
    { "sdp.email", "The session's e= line", OF_SESSION('e') },
    { "sdp.phone_number", "The session's p= line", OF_SESSION('p') },
    { "sdp.connection_data", "The session's c= line", OF_SESSION('c') },
    { "sdp.bandwidth", "Each of the session's b= lines", OF_SESSION('b'), .multiple = true },
    { "sdp.time", "Each t= line", OF_SESSION('t'), .multiple = true },
    { "sdp.repeat_time", "Each r= line", OF_SESSION('r'), .multiple = true },
    { "sdp.timezone", "The session's z= line", OF_SESSION('z') },
    { "sdp.encryption_key", "The session's k= line", OF_SESSION('k') },
    { "sdp.attribute", "Each of the session's a= lines", OF_SESSION('a'), .multiple = true },
    { "sdp.media.media", "Each m= line", OF_MEDIA('m') },
    { "sdp.media.media_info", "Each medium's i= line", OF_MEDIA('i') },
    { "sdp.media.connection_data", "Each medium's c= line", OF_MEDIA('c') },
    { "sdp.media.encryption_key", "Each medium's k= line", OF_MEDIA('k') },
};
/* clang-format on */
