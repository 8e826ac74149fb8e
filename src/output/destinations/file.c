/* filetype: regular. A file with its rotation, or a pipe or a device in its place. */
#include "base/error.h"
#include "base/text.h"
#include "output/destinations/log_file.h"
#include "output/format.h"

enum {
    LOG_MODE = 0640,
    WIDEST_MODE = 0777,
};

static bool read_mode(struct nidsd_log_file_spec *file, const struct nidsd_list_item *section,
                      struct nidsd_error *err)
{
    const char *text = nidsd_option_text(section, NIDSD_OPTION_FILEMODE);
    uint64_t mode = LOG_MODE;
    if (*text && (!nidsd_text_unsigned(nidsd_slice_text(text), 8, &mode) || mode > WIDEST_MODE))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%sfilemode: '%s' is not a mode in octal, such as 640",
                               section->prefix, text);
    file->mode = (mode_t)mode;
    file->exact_mode = *text != '\0';
    return true;
}

bool nidsd_log_file_read_spec(struct nidsd_log_file_spec *file,
                              const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    const struct nidsd_list_item *section = spec->section;
    *file = (struct nidsd_log_file_spec){
        .framing = nidsd_format_framing(spec->format),
        .append = nidsd_option(section, NIDSD_OPTION_APPEND),
        .rotate_size = nidsd_option(section, NIDSD_OPTION_ROTATE_SIZE),
        .max_files = nidsd_option(section, NIDSD_OPTION_MAX_FILES),
    };
    snprintf(file->folder, sizeof(file->folder), "%s", spec->folder);
    snprintf(file->name, sizeof(file->name), "%s", spec->filename);
    const char *interval = nidsd_option_text(section, NIDSD_OPTION_ROTATE_INTERVAL);
    if (!nidsd_log_file_interval(file, interval)) {
        nidsd_error_set(err, NIDSD_ERR_INVALID,
                        "%srotate-interval: '%s' is not minute, hour, day, or a time such as 30m",
                        section->prefix, interval);
        return false;
    }
    return read_mode(file, section, err);
}

static void *file_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    struct nidsd_log_file_spec file;
    if (!nidsd_log_file_read_spec(&file, spec, err) ||
        (spec->format->shape_file && !spec->format->shape_file(spec->section, &file, err)))
        return NULL;
    return nidsd_log_file_new(&file, spec->account, err);
}

static enum nidsd_delivery file_open(void *state, struct nidsd_error *err)
{
    return nidsd_log_file_open(state, err);
}

static enum nidsd_delivery file_write(void *state, struct nidsd_parcel *parcel,
                                      struct nidsd_error *err)
{
    return nidsd_log_file_write(state, parcel, err);
}

static void file_poll(void *state)
{
    nidsd_log_file_poll(state);
}

static void file_reopen(void *state)
{
    nidsd_log_file_reopen(state);
}

static void file_close(void *state)
{
    nidsd_log_file_close(state);
}

const struct nidsd_destination nidsd_destination_file = {
    .filetype = "regular",
    .create = file_create,
    .open = file_open,
    .write = file_write,
    .poll = file_poll,
    .reopen = file_reopen,
    .close = file_close,
};
