#include "daemon/control/socket.h"

#include <stdlib.h>

#include "base/error.h"
#include "daemon/control/requests.h"
#include "daemon/control/socket_file.h"
#include "daemon/flags/sniff_flag.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"

enum {
    IDLE_SECONDS = 3600 /* a person may sit at suricatasc's prompt */
};

struct control_socket {
    struct nidsd_sensor *sensor;
    struct nidsd_socket_file file;
};

static void send_reply(struct nidsd_client *client, struct nidsd_json *reply)
{
    if (reply->failed)
        nidsd_client_dismiss(client);
    else
        nidsd_client_send(client, reply->data, reply->length);
    nidsd_json_release(reply);
}

/* Input that fills the buffer without an end is answered too. */
static size_t measure(struct nidsd_slice input)
{
    size_t length = nidsd_request_measure(input);
    return length == 0 && input.length == NIDSD_LONGEST_REQUEST ? input.length : length;
}

static void answer(void *user, struct nidsd_client *client, struct nidsd_slice request)
{
    const struct control_socket *control = user;
    struct nidsd_json reply = { 0 };
    struct nidsd_call call = { control->sensor, .reply = &reply };
    if (nidsd_request_measure(request) == 0) {
        nidsd_request_refuse_long(&call);
        send_reply(client, &reply);
        nidsd_client_dismiss(client);
        return;
    }
    nidsd_request_answer(&call, request);
    *nidsd_client_notes(client) = call.awaited_reload;
    nidsd_client_keep_waiting(client, call.awaited_reload != 0);
    send_reply(client, &reply);
}

static void resume(void *user, struct nidsd_client *client)
{
    const struct control_socket *control = user;
    struct nidsd_json reply = { 0 };
    struct nidsd_call call = { control->sensor, .reply = &reply,
                               .awaited_reload = *nidsd_client_notes(client) };
    if (!nidsd_request_conclude(&call))
        return;
    nidsd_client_keep_waiting(client, false);
    send_reply(client, &reply);
}

static void release(void *user)
{
    struct control_socket *control = user;
    nidsd_socket_file_remove(&control->file);
    free(control);
}

static const struct nidsd_dialogue dialogue = {
    NIDSD_LONGEST_REQUEST, IDLE_SECONDS, measure, answer, resume, release,
};

static struct nidsd_server *serve(struct nidsd_sensor *sensor, struct nidsd_error *err)
{
    const struct nidsd_run *run = sensor->run;
    struct control_socket *control = calloc(1, sizeof(*control));
    if (!control) {
        nidsd_error_memory(err);
        return NULL;
    }
    control->sensor = sensor;
    int listener = nidsd_socket_address(run->settings, &control->file.address, err)
                       ? nidsd_socket_file_listen(&control->file, &run->process.identity, err)
                       : -1;
    if (listener >= 0)
        return nidsd_server_new(listener, &dialogue, control, err);
    free(control);
    return NULL;
}

bool nidsd_socket_open(struct nidsd_sensor *sensor, struct nidsd_server **server,
                       struct nidsd_error *err)
{
    const struct nidsd_run *run = sensor->run;
    uint64_t wanted = nidsd_config_number(run->settings, NIDSD_CONFIG_SOCKET);
    if (wanted == NIDSD_NO ||
        (wanted != NIDSD_YES && nidsd_sniff_is_bare(run->flags, run->settings)))
        return true;
    /* Usually its place, and a fault there is not the socket's. */
    if (!nidsd_process_make_log_folder(&run->process, run->log_folder, err))
        return false;
    *server = serve(sensor, err);
    if (*server)
        return true;
    if (run->flags->needs_socket)
        return nidsd_error_prefix(err, "cannot open the control socket");
    if (wanted == NIDSD_YES)
        nidsd_warn("going on without the control socket: %s", err->text);
    else
        nidsd_note("going on without the control socket: %s", err->text);
    return true;
}
