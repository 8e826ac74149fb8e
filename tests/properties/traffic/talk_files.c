/* SMTP, FTP and SMB. */
#include "base/base64.h"
#include "proto/smb/payload.h"
#include "tests/properties/traffic/conversation.h"
#include "tests/smb/wire.h"

/* No setting changes these. */
static const struct body_limits file_limits = { 32 << 10, 4 << 10, 44 << 10 };

static void say_line(struct conversation *conversation, enum nidsd_direction direction,
                     const char *before, struct text text, const char *after)
{
    struct text line = words(before);
    add(&line, text);
    add_format(&line, "%s\r\n", after);
    say(conversation, direction, as_a_whole(line));
}

static void exchange(struct conversation *conversation, const char *command, const char *reply)
{
    say_line(conversation, CLIENT, command, words(""), "");
    say_line(conversation, SERVER, reply, words(""), "");
}

static struct text in_base64(struct text bytes)
{
    size_t length = nidsd_base64_encoded_length(bytes.length);
    struct text encoded = { round_memory(length), length, length,
                            nidsd_base64_encoded_length(bytes.mark) };
    nidsd_base64_encode((char *)encoded.data, slice_of(bytes));
    struct text lines = { 0 };
    size_t width = oddly(2) ? 9 + below(900) : 76;
    for (size_t at = 0; at < length; at += width) {
        add(&lines, part_of(encoded, at, width));
        add_string(&lines, "\r\n");
    }
    return lines;
}

static struct text in_quoted_printable(struct text bytes)
{
    struct text lines = { 0 };
    for (size_t at = 0; at < bytes.length;) {
        struct text run = part_of(bytes, at, some_size(60));
        struct text escaped = part_of(bytes, at + run.length, 1);
        add(&lines, run);
        if (escaped.length)
            add_format(&lines, "=%02X", escaped.data[0]);
        lines.mark = escaped.mark ? lines.length : lines.mark;
        add_string(&lines, run.length > 4 ? "=\r\n" : "");
        at += run.length + 1;
    }
    add_string(&lines, "\r\n");
    return lines;
}

static struct text mail(void)
{
    struct text message = words("From: a\r\nSubject:");
    add_string(&message, oddly(4) ? "\r\n " : " ");
    add(&message, needle(IN_SUBJECT, 500));
    add_string(&message, "\r\nContent-Type: multipart/mixed; boundary=xyz\r\n\r\n");
    message = as_a_whole(message);
    add_string(&message, "--xyz\r\n\r\nHello\r\n--xyz\r\n"
                         "Content-Disposition: attachment; filename=a\r\n");
    bool quotes = oddly(3);
    add_format(&message, "Content-Transfer-Encoding: %s\r\n\r\n",
               quotes ? "quoted-printable" : "base64");
    struct text file = body_with(IN_ATTACHMENT, planting.limits.attachments);
    add(&message, quotes ? in_quoted_printable(file) : in_base64(file));
    add_string(&message, "--xyz--\r\n");
    return message;
}

static void send_in_chunks(struct conversation *conversation, struct text message)
{
    struct text replies = { 0 };
    for (size_t at = 0; at < message.length;) {
        struct text chunk = part_of(message, at, 30 + some_size(20000));
        struct text command = { 0 };
        at += chunk.length;
        add_format(&command, "BDAT %zu%s\r\n", chunk.length, at == message.length ? " LAST" : "");
        add(&command, chunk);
        say(conversation, CLIENT, command);
        add_string(&replies, "250 ok\r\n");
    }
    say(conversation, SERVER, replies);
}

void talk_smtp(struct conversation *conversation)
{
    conversation->port = 25;
    say(conversation, SERVER, words("220 a ESMTP\r\n"));
    exchange(conversation, oddly(3) ? "ehlo b" : "EHLO b",
             "250-a\r\n250-PIPELINING\r\n250 CHUNKING");
    if (planting.target == IN_SERVER_NAME || planting.target == IN_CERTIFICATE) {
        exchange(conversation, "STARTTLS", "220 go on");
        conversation->needs_both_ways = true;
        talk_tls(conversation);
        return;
    }
    for (size_t mails = 1 + below(2); mails--;) {
        bool pipelines = oddly(2);
        say_line(conversation, CLIENT, oddly(3) ? "mail from:<" : "MAIL FROM:<",
                 needle(IN_MAIL_FROM, SHORT_SPAN), "@a>");
        if (!pipelines)
            say(conversation, SERVER, words("250 ok\r\n"));
        exchange(conversation, "RCPT TO:<b@a>", pipelines ? "250 ok\r\n250 ok" : "250 ok");
        /* A server acts on the envelope only with the message. */
        struct text message = mail();
        struct text *said = &conversation->said[CLIENT];
        bool marks_envelope = planting.target == IN_MAIL_FROM && said->mark &&
                              said->length - said->mark == strlen("RCPT TO:<b@a>\r\n");
        message.mark = marks_envelope ? 1 : message.mark;
        if (oddly(3)) {
            send_in_chunks(conversation, message);
            continue;
        }
        exchange(conversation, "DATA", "354 go on");
        say(conversation, CLIENT, message);
        exchange(conversation, ".", "250 taken");
    }
    if (one_in(2))
        exchange(conversation, "QUIT", "221 bye");
}

void talk_ftp(struct conversation *conversation)
{
    conversation->port = 21;
    say(conversation, SERVER, words("220 hello\r\n"));
    exchange(conversation, "USER a", "230 in");
    for (size_t commands = 1 + below(3); commands--;) {
        say_line(conversation, CLIENT, oddly(3) ? "cwd " : "CWD ", needle(IN_FTP_COMMAND, 500), "");
        say_line(conversation, SERVER, oddly(3) ? "250-first\r\n250 " : "250 ",
                 needle(IN_FTP_REPLY, 500), "");
    }
    struct conversation *channel = round_memory(sizeof(*channel));
    enum nidsd_direction direction = below(2);
    channel->is_announced = true;
    channel->port = 200 * 256 + 1;
    say(channel, direction, body_with(IN_FTP_FILE, file_limits));
    exchange(conversation, "PASV", "227 Entering Passive Mode (198,51,100,1,200,1)");
    say_line(conversation, CLIENT, direction == CLIENT ? "STOR a" : "RETR a", words(""), "");
    conversation->channel = channel;
    conversation->channel_turn = conversation->turn_count;
    say(conversation, SERVER, words("150 here\r\n226 done\r\n"));
}

static struct conversation *smb_conversation;

static void say_record(enum nidsd_direction direction, struct nidsd_slice record)
{
    say(smb_conversation, direction, text_of(record));
}

/* The builder copies what it is given, so the mark is put back, counted from the record's end. */
static void mark_last_record(enum nidsd_direction direction, struct text data)
{
    struct text *said = &smb_conversation->said[direction];
    if (data.mark)
        said->mark = said->length - (data.length - data.mark);
}

void talk_smb(struct conversation *conversation)
{
    enum {
        FILE_ID = 9,
        MOST_IN_MESSAGE = WIRE_SIZE - 200
    };
    conversation->port = 445;
    smb_conversation = conversation;
    wire_sink = say_record;
    struct text name = needle(IN_SMB_SHARE, SHORT_SPAN);
    wire_connect_tree(string_of(name), WIRE_FILE_SHARE);
    mark_last_record(CLIENT, as_a_whole(name));

    bool writes = one_in(2);
    name = writes ? needle(IN_SMB_NAME, SHORT_SPAN) : words("a");
    wire_open_file(string_of(name), FILE_ID);
    struct text file = body_with(writes ? IN_SMB_WRITE : IN_SMB_READ, file_limits);
    size_t least = file.length / 20;
    for (size_t at = 0; at < file.length;) {
        size_t size = speaks_plainly ? MOST_IN_MESSAGE : least + some_size(MOST_IN_MESSAGE - least);
        struct text data = part_of(file, at, size);
        if (writes)
            wire_send_write(FILE_ID, at, slice_of(data));
        else
            wire_send_read(FILE_ID, at, slice_of(data));
        if (at == 0) /* a name is a file's from its first data on */
            mark_last_record(CLIENT, as_a_whole(name));
        if (data.mark) /* the first bytes are judged together */
            data.mark = nidsd_max(data.mark, nidsd_min(data.length, NIDSD_SMB_DATA_PROBED));
        mark_last_record(writes ? CLIENT : SERVER, data);
        at += data.length;
    }
    if (!one_in(4))
        wire_close_file(FILE_ID);
}
