#include "daemon/explain/inputs.h"

#include "daemon/offline/file_filter.h"
#include "daemon/offline/turns.h"
#include "daemon/process/signals.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"

static bool read_input(struct nidsd_worker *worker, struct nidsd_file_filter *filter,
                       const char *source, struct nidsd_error *err)
{
    const struct nidsd_capture_config config = { .source = source, .warn = nidsd_hear_warning };
    struct nidsd_capture *capture = nidsd_capture_file.open(&config, err);
    if (!capture)
        return false;
    enum nidsd_capture_status status = NIDSD_CAPTURE_IDLE;
    while (status != NIDSD_CAPTURE_END && status != NIDSD_CAPTURE_FAILED &&
           !nidsd_stop_requested()) {
        struct nidsd_frame frames[NIDSD_BATCH_FRAMES];
        size_t count;
        status = capture->ops->receive(capture, frames, NIDSD_BATCH_FRAMES, &count, err);
        if (status != NIDSD_CAPTURE_FRAMES)
            continue;
        if (*filter->expression)
            count = nidsd_file_filter_apply(filter, frames, count);
        nidsd_worker_inspect(worker, frames, count);
        capture->ops->release(capture, frames, count);
    }
    capture->ops->close(capture);
    return status != NIDSD_CAPTURE_FAILED;
}

bool nidsd_explain_read_inputs(struct nidsd_worker *worker, const struct nidsd_flags *flags,
                               const struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_file_filter filter = { nidsd_config_text(settings, NIDSD_CONFIG_FILTER) };
    bool all_read = true;
    nidsd_signals_handle();
    for (size_t i = 0; all_read && i < flags->inputs.count; i++)
        all_read = read_input(worker, &filter, flags->inputs.items[i], err);
    nidsd_worker_flush(worker);
    nidsd_file_filter_release(&filter);
    return all_read;
}
