/* Which protocol serves which place, and the protocols that take only a few lines. */
#include "tests/properties/traffic/conversation.h"

#include <stdlib.h>

#include "tests/dcerpc/builder.h"
#include "tests/tls/builder.h"

bool speaks_plainly;

void say(struct conversation *conversation, enum nidsd_direction direction, struct text text)
{
    struct text *said = &conversation->said[direction];
    struct turn *turn = &conversation->turns[conversation->turn_count];
    if (conversation->turn_count == MAX_TURNS)
        abort();
    if (conversation->turn_count && turn[-1].direction == direction && !conversation->over_udp) {
        turn--;
    } else {
        *turn = (struct turn){ direction, said->length };
        conversation->turn_count++;
    }
    add(said, text);
    turn->end = said->length;
}

static void talk_nonsense(struct conversation *conversation)
{
    size_t look_back = planting.limits.look_back;
    size_t turns = 1 + below(4);
    conversation->port = 7;
    for (size_t turn = 0; turn < turns; turn++) {
        enum nidsd_direction direction = below(2);
        size_t room = planting.limits.depth - conversation->said[direction].length;
        if (room < 2 * look_back)
            continue;
        size_t limit = nidsd_min(room, 12 * look_back);
        struct text text = body_with(direction ? IN_STREAM_TO_CLIENT : IN_STREAM,
                                     (struct body_limits){ look_back, 4 * look_back, limit });
        say(conversation, direction, text);
        if (conversation->said[direction].length >= planting.limits.depth)
            return;
    }
}

/* A handshake may be cut into records anywhere. */
static struct text in_records(struct text messages)
{
    struct text records = { 0 };
    size_t most = oddly(2) ? some_size(200) : messages.length;
    for (size_t at = 0; at < messages.length; at += most) {
        struct text part = part_of(messages, at, most);
        add_big_endian(&records, 0x160303, 3);
        add_big_endian(&records, part.length, 2);
        add(&records, as_a_whole(part));
    }
    return records;
}

static struct text message_around(struct nidsd_slice bytes, struct text name)
{
    struct text message = text_of(bytes);
    message.mark = name.mark;
    return as_a_whole(message);
}

void talk_tls(struct conversation *conversation)
{
    struct text padding = { 0 };
    add_filler(&padding, some_size(3000));
    struct text name = needle(IN_SERVER_NAME, SHORT_SPAN);
    struct nidsd_slice extensions =
        JOIN(tls_extension(21, slice_of(padding)), tls_server_name(string_of(name)));
    say(conversation, CLIENT, in_records(message_around(tls_client_hello("", extensions), name)));

    struct text flight = text_of(tls_server_hello("", BYTES("")));
    name = needle(IN_CERTIFICATE, SHORT_SPAN);
    add(&flight, message_around(tls_chain(string_of(name)), name));
    add_bytes(&flight, tls_message(14, BYTES("")));
    say(conversation, SERVER, in_records(flight));

    struct nidsd_slice finished =
        JOIN(tls_record(20, BYTES("\1")), tls_record(22, BYTES("secret")));
    struct nidsd_slice data = tls_record(23, slice_of(padding));
    if (!one_in(4)) {
        say(conversation, CLIENT, text_of(tls_record(22, tls_message(16, BYTES("\0\1k")))));
        say(conversation, CLIENT, text_of(finished));
        say(conversation, SERVER, text_of(finished));
        say(conversation, CLIENT, text_of(data));
        say(conversation, SERVER, text_of(data));
    }
    conversation->port = conversation->port ? conversation->port : 443;
    tls_builder_release(NULL);
}

static void add_name(struct text *message, struct text label)
{
    add_big_endian(message, label.length, 1);
    add(message, label);
    add_bytes(message, BYTES("\7example\0\0\1\0\1"));
}

static void say_dns(struct conversation *conversation, enum nidsd_direction direction,
                    struct text message)
{
    struct text framed = { 0 };
    add_big_endian(&framed, message.length, conversation->over_udp ? 0 : 2);
    add(&framed, as_a_whole(message));
    say(conversation, direction, framed);
}

static void talk_dns(struct conversation *conversation)
{
    conversation->port = 53;
    conversation->over_udp = one_in(3);
    for (size_t rounds = 1 + below(2), id = 1; rounds--;) {
        struct text answers[3] = { 0 };
        size_t count = 1 + below(NIDSD_COUNT_OF(answers));
        for (size_t i = 0; i < count; i++, id++) {
            struct text label = needle(IN_DNS_QUERY, SHORT_SPAN);
            struct text query = { 0 };
            add_big_endian(&query, id, 2);
            add_bytes(&query, BYTES("\1\0\0\1\0\0\0\0\0\0"));
            add_name(&query, label);
            say_dns(conversation, CLIENT, query);

            label.mark = 0;
            add_big_endian(&answers[i], id, 2);
            add_bytes(&answers[i], BYTES("\x81\x80\0\1\0\1\0\0\0\0"));
            add_name(&answers[i], label);
            add_name(&answers[i], needle(IN_DNS_ANSWER, SHORT_SPAN));
            add_bytes(&answers[i], BYTES("\0\0\0\5\0\4\1\2\3\4"));
        }
        for (size_t i = 0; i < count; i++)
            say_dns(conversation, SERVER, answers[i]);
    }
}

static void talk_dcerpc(struct conversation *conversation)
{
    struct pdu_plan plan = { NIDSD_DCERPC_BIND, WHOLE, oddly(3), .call_id = 1 };
    conversation->port = 135;
    say(conversation, CLIENT, text_of(build_bind(plan, BYTES("\1"))));
    plan.type = NIDSD_DCERPC_BIND_ACK;
    say(conversation, SERVER, text_of(build_answer(plan, BYTES("\0"))));
    for (size_t calls = 1 + below(2); calls--;) {
        struct text stub = body_with(IN_STUB, (struct body_limits){ 500, 2000, 4000 });
        size_t most = oddly(2) ? 20 + some_size(2000) : stub.length;
        struct text call = { .mark = stub.mark };
        plan.type = NIDSD_DCERPC_REQUEST;
        plan.call_id++;
        plan.opnum = 4;
        for (size_t at = 0; at < stub.length; at += most) {
            plan.flags = (at == 0 ? FIRST : 0) | (at + most >= stub.length ? LAST : 0);
            add_bytes(&call, build_call(plan, slice_of(part_of(stub, at, most))));
        }
        say(conversation, CLIENT, as_a_whole(call));
        plan.type = NIDSD_DCERPC_RESPONSE;
        plan.flags = WHOLE;
        say(conversation, SERVER, text_of(build_call(plan, BYTES("done"))));
    }
}

static void talk_ssh(struct conversation *conversation)
{
    enum nidsd_direction first = below(2);
    conversation->port = 22;
    for (size_t turn = 0; turn < 2; turn++) {
        struct text banner = words("SSH-2.0-");
        add(&banner, needle(first ^ turn ? IN_SSH_SERVER : IN_SSH_CLIENT, SHORT_SPAN));
        add_string(&banner, oddly(3) ? "\n" : "\r\n");
        say(conversation, first ^ turn, as_a_whole(banner));
    }
    for (size_t side = 0; side < 2; side++)
        say(conversation, side, text_of(BYTES("\0\0\0\x0c\x0a\x15paddingpad")));
    for (size_t side = 0; side < 2; side++)
        say(conversation, side, words("all that follows is encrypted"));
}

static void talk_sip(struct conversation *conversation)
{
    conversation->port = 5060;
    conversation->over_udp = one_in(3);
    for (size_t exchanges = 1 + below(3); exchanges--;) {
        struct text request = words("INVITE sip:");
        add(&request, needle(IN_SIP_URI, SHORT_SPAN));
        add_string(&request, "@example SIP/2.0\r\nTo: b\r\nContent-Length: 5\r\n\r\nv=0\r\n");
        say(conversation, CLIENT, as_a_whole(request));
        struct text response = words("SIP/2.0 486 ");
        add(&response, needle(IN_SIP_RESPONSE, SHORT_SPAN));
        add_string(&response, "\r\nTo: b\r\nContent-Length: 0\r\n\r\n");
        say(conversation, SERVER, as_a_whole(response));
    }
}

static void talk(struct conversation *conversation, enum place place)
{
    static const struct {
        enum place last;
        void (*talk)(struct conversation *conversation);
    } talkers[] = {
        { IN_STREAM_TO_CLIENT, talk_nonsense },
        { IN_DOWNLOAD_AFTER_BIT, talk_http },
        { IN_HTTP2_DOWNLOAD, talk_http2 },
        { IN_CERTIFICATE, talk_tls },
        { IN_DNS_ANSWER, talk_dns },
        { IN_ATTACHMENT, talk_smtp },
        { IN_FTP_FILE, talk_ftp },
        { IN_SMB_READ, talk_smb },
        { IN_STUB, talk_dcerpc },
        { IN_SSH_SERVER, talk_ssh },
        { IN_SIP_RESPONSE, talk_sip },
    };
    /* TLS also follows CONNECT and STARTTLS, which these two then lead up to. */
    if ((place == IN_SERVER_NAME || place == IN_CERTIFICATE) && one_in(2))
        place = one_in(2) ? IN_URI : IN_SUBJECT;
    size_t i = 0;
    while (talkers[i].last < place)
        i++;
    talkers[i].talk(conversation);
}

static bool is_within_depth(const struct conversation *conversation)
{
    const struct text *said = conversation->said;
    return conversation->port == 7 ||
           nidsd_max(said[CLIENT].length, said[SERVER].length) <= planting.limits.depth;
}

struct conversation *make_conversation(bool plain)
{
    speaks_plainly = plain;
    for (;;) {
        struct conversation *conversation = round_memory(sizeof(*conversation));
        planting = (struct planting){ planting.limits, planting.target, planting.only_target };
        talk(conversation, planting.target < PLACES ? planting.target : below(PLACES));
        if ((planting.target_sid || planting.target == PLACES) && is_within_depth(conversation) &&
            (!conversation->channel || is_within_depth(conversation->channel)))
            return conversation;
    }
}

bool is_understood_one_way(enum place place, enum nidsd_direction direction)
{
    switch (place) {
    case IN_STREAM_TO_CLIENT:
    case IN_LOCATION:
    case IN_RESPONSE_BODY:
    case IN_DOWNLOAD:
    case IN_HTTP2_DOWNLOAD:
    case IN_CERTIFICATE:
    case IN_DNS_ANSWER:
    case IN_SMB_READ:
    case IN_SSH_SERVER:
    case IN_SIP_RESPONSE:
        return direction == SERVER;
    case IN_ANSWER_TO_REQUEST:
    case IN_DOWNLOAD_AFTER_BIT:
    case IN_FTP_REPLY:
    case IN_FTP_FILE:
    case IN_SMB_NAME:
        return false;
    default:
        return direction == CLIENT;
    }
}
