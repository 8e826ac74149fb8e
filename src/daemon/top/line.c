#include "daemon/top/line.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/control/snapshot.h"
#include "datasets/json_reading.h"

enum {
    LONGEST_REPLY = 16 << 20,
    READ_SIZE = 64 << 10,
};

void nidsd_line_hang_up(struct nidsd_line *line)
{
    if (line->fd >= 0)
        close(line->fd);
    nidsd_json_release(&line->input);
    *line = (struct nidsd_line){ line->address, -1 };
}

static bool fail(struct nidsd_line *line, const char *cause, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s (%s)", cause, line->address->sun_path);
    nidsd_line_hang_up(line);
    return false;
}

static const char *explain(int cause)
{
    switch (cause) {
    case ENOENT:
    case ECONNREFUSED:
        return "no sensor listens";
    case EPIPE:
    case ECONNRESET:
        return "the sensor has hung up";
    case EACCES:
        return "only the sensor's user and group may connect";
    default:
        return strerror(cause);
    }
}

/* A request is so short that an idle socket takes it whole. */
static bool say(struct nidsd_line *line, const char *request, struct nidsd_error *err)
{
    line->awaits = true;
    return send(line->fd, request, strlen(request), MSG_NOSIGNAL) >= 0 ||
           fail(line, explain(errno), err);
}

bool nidsd_line_ask(struct nidsd_line *line, struct nidsd_error *err)
{
    if (line->greeted)
        return say(line, "{\"command\":\"snapshot\"}\n", err);
    line->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (line->fd < 0 ||
        connect(line->fd, (const struct sockaddr *)line->address, sizeof(*line->address)) != 0)
        return fail(line, explain(errno), err);
    return say(line, "{\"version\":\"0.2\"}\n", err);
}

static bool take_reply(struct nidsd_line *line, const json_t *reply,
                       struct nidsd_readings *readings, struct nidsd_error *err)
{
    bool agrees = strcmp(nidsd_reading_text(reply, "return"), "OK") == 0;
    if (agrees && !line->greeted) {
        line->greeted = true;
        return nidsd_line_ask(line, err);
    }
    json_t *snapshot = json_object_get(reply, "message");
    uint64_t version = nidsd_reading(snapshot, "format_version");
    if (!agrees || version == 0)
        return fail(line, "what listens gives no snapshot, so it is not nidsd", err);
    if (version > NIDSD_SNAPSHOT_VERSION)
        return fail(line, "the sensor is newer than this program; use its own --top", err);
    nidsd_readings_add(readings, snapshot, line->delivered);
    line->delivered = true;
    line->awaits = false;
    return true;
}

bool nidsd_line_listen(struct nidsd_line *line, struct nidsd_readings *readings,
                       struct nidsd_error *err)
{
    struct nidsd_json *input = &line->input;
    if (input->length > LONGEST_REPLY)
        return fail(line, "the reply is too long", err);
    if (!nidsd_json_reserve(input, READ_SIZE))
        return fail(line, "out of memory", err);
    char *fresh = input->data + input->length;
    ssize_t length = recv(line->fd, fresh, READ_SIZE, 0);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (length <= 0)
        return fail(line, explain(length ? errno : ECONNRESET), err);
    if (!line->awaits)
        return fail(line, "what listens speaks unasked, so it is not nidsd", err);
    input->length += length;
    if (!memchr(fresh, '\n', length))
        return true;
    json_error_t error;
    json_t *reply = nidsd_json_read(nidsd_slice_of(input->data, input->length), 0, &error);
    input->length = 0;
    if (!reply && json_error_code(&error) == json_error_out_of_memory)
        return fail(line, error.text, err);
    bool taken = take_reply(line, reply, readings, err);
    json_decref(reply);
    return taken;
}
