#include "output/pcap/pcap_log_files.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "output/destinations/log_file.h"
#include "output/pcap/pcap_file.h"

enum {
    FOLDER_MODE = 0750,
    WORKER_MARK = '\n', /* stands for the worker's number in a name */
    MOST_WORKERS = UINT8_MAX + 1,
    OPEN_LINK_TYPES = 4, /* any more take turns with the last, and each turn begins a file */
};

struct series {
    struct nidsd_log_file *file; /* made by its first packet */
    uint16_t link_type;
    bool has_folder;
};

struct files {
    struct nidsd_log_file_spec spec;
    struct nidsd_account *account;
    struct series series[MOST_WORKERS][OPEN_LINK_TYPES];
};

static time_t record_time(struct nidsd_slice records)
{
    struct nidsd_pcap_record record;
    memcpy(&record, records.data, sizeof(record));
    return record.seconds;
}

static void put_header(uint32_t word, bool nanoseconds, struct nidsd_json *out)
{
    union nidsd_pcap_variant variant = { .word = word };
    struct nidsd_pcap_header header = nidsd_pcap_header(variant.link_type, nanoseconds);
    nidsd_json_raw(out, &header, sizeof(header));
}

static void put_microsecond_header(uint32_t variant, struct nidsd_json *out)
{
    put_header(variant, false, out);
}

static void put_nanosecond_header(uint32_t variant, struct nidsd_json *out)
{
    put_header(variant, true, out);
}

/* An earlier run may have had either precision. */
static off_t whole_length(FILE *file, off_t size)
{
    off_t length = nidsd_pcap_whole_length(file, size, nidsd_pcap_header(0, false), true);
    if (length >= 0 || fseeko(file, 0, SEEK_SET) != 0)
        return length;
    return nidsd_pcap_whole_length(file, size, nidsd_pcap_header(0, true), true);
}

const struct nidsd_framing nidsd_framing_pcap_log = {
    .record_length = nidsd_pcap_record_length,
    .record_time = record_time,
    .header = put_microsecond_header,
    .whole_length = whole_length,
    .file_kind = "packets",
};

static const struct nidsd_framing nanosecond_framing = {
    .record_length = nidsd_pcap_record_length,
    .record_time = record_time,
    .header = put_nanosecond_header,
    .whole_length = whole_length,
    .file_kind = "packets",
};

static bool refuse_name(const struct nidsd_list_item *section, const char *why,
                        struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "%sfilename: %s", section->prefix, why);
}

/* Returns where the name goes on after %t, or its end; NULL if it has a wrong pattern. */
static const char *put_until_time(const char *name, bool multi, FILE *out)
{
    bool has_worker = false;
    for (; *name && strncmp(name, "%t", 2) != 0; name++) {
        if (*name == WORKER_MARK || (*name == '%' && name[1] != 'n' && name[1] != 'i'))
            return NULL;
        has_worker |= *name == '%';
        fputc(*name == '%' ? WORKER_MARK : *name, out);
        name += *name == '%';
    }
    if (!*name)
        fputc('.', out);
    if (multi && !has_worker)
        fprintf(out, "%c.", WORKER_MARK);
    return *name ? name + 2 : name;
}

/* Cuts "dir/log.%n.%t.pcap" into what comes before the time, and what follows it. */
static bool read_name(struct nidsd_log_file_spec *file, const struct nidsd_list_item *section,
                      const char *name, struct nidsd_error *err)
{
    FILE *out = fmemopen(file->name, sizeof(file->name), "w");
    if (!out)
        return nidsd_error_memory(err);
    const char *folder = nidsd_option_text(section, NIDSD_OPTION_PCAP_FOLDER);
    if (*folder && name[0] != '/')
        fprintf(out, "%s/", folder);
    const char *rest = put_until_time(name, nidsd_option(section, NIDSD_OPTION_PCAP_MODE), out);
    bool fits = ftell(out) < (long)sizeof(file->name) / 2;
    fclose(out);
    if (!rest || strpbrk(rest, "%/"))
        return refuse_name(section, "it may hold %n or %i, and then %t in its last part", err);
    /* A time that is taken gives way to the next second, so no fraction is needed. */
    const char *fraction = nidsd_option(section, NIDSD_OPTION_PCAP_TS_FORMAT) ? ".000000" : "";
    size_t length = snprintf(file->suffix, sizeof(file->suffix), "%s%s", fraction, rest);
    return (fits && length < sizeof(file->suffix)) || refuse_name(section, "it is too long", err);
}

static bool read_spec(struct nidsd_log_file_spec *file, const struct nidsd_destination_spec *spec,
                      struct nidsd_error *err)
{
    const struct nidsd_list_item *section = spec->section;
    if (!nidsd_log_file_read_spec(file, spec, err) ||
        !read_name(file, section, spec->filename, err))
        return false;
    if (nidsd_option(section, NIDSD_OPTION_PCAP_PRECISION))
        file->framing = &nanosecond_framing;
    file->lazy = file->literal = file->stamped = file->has_separator = true;
    if (!file->rotate_size)
        file->rotate_size = nidsd_option(section, NIDSD_OPTION_PCAP_LIMIT);
    file->disk_limit = nidsd_option(section, NIDSD_OPTION_PCAP_DISK_LIMIT);
    return true;
}

static void *files_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    struct files *files = calloc(1, sizeof(*files));
    if (!files) {
        nidsd_error_memory(err);
        return NULL;
    }
    files->account = spec->account;
    if (read_spec(&files->spec, spec, err))
        return files;
    free(files);
    return NULL;
}

/* Files and folders are made later, so that they are those of the user that writes them. */
static enum nidsd_delivery files_open(void *state, struct nidsd_error *err)
{
    return NIDSD_DELIVERY_OK;
}

static void spec_for_worker(const struct files *files, union nidsd_pcap_variant variant,
                            struct nidsd_log_file_spec *spec)
{
    *spec = files->spec;
    size_t length = 0;
    for (const char *next = files->spec.name; *next && length + 4 < sizeof(spec->name); next++) {
        if (*next == WORKER_MARK)
            length += snprintf(spec->name + length, 4, "%u", variant.worker + 1U);
        else
            spec->name[length++] = *next;
    }
    spec->name[length] = '\0';
    if (spec->disk_limit)
        spec->disk_limit = nidsd_max(spec->disk_limit / (variant.last_worker + 1), 1);
}

/* Opening the file shows any failure. */
static void make_folders(const struct nidsd_log_file_spec *spec)
{
    char path[2 * PATH_MAX];
    const char *folder = spec->name[0] == '/' ? "" : spec->folder;
    snprintf(path, sizeof(path), "%s/%s", folder, spec->name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, FOLDER_MODE);
        *slash = '/';
    }
}

static struct series *series_for(struct files *files, union nidsd_pcap_variant variant)
{
    struct series *series = files->series[variant.worker];
    size_t i = 0;
    while (i + 1 < OPEN_LINK_TYPES && series[i].file && series[i].link_type != variant.link_type)
        i++;
    series[i].link_type = variant.link_type;
    return &series[i];
}

static enum nidsd_delivery files_write(void *state, struct nidsd_parcel *parcel,
                                       struct nidsd_error *err)
{
    struct files *files = state;
    union nidsd_pcap_variant variant = { .word = parcel->variant };
    struct series *series = series_for(files, variant);
    if (!series->has_folder) {
        struct nidsd_log_file_spec spec;
        spec_for_worker(files, variant, &spec);
        make_folders(&spec);
        if (!series->file) {
            series->file = nidsd_log_file_new(&spec, files->account, err);
            if (!series->file || nidsd_log_file_open(series->file, err) != NIDSD_DELIVERY_OK)
                return NIDSD_DELIVERY_FAILED;
        }
    }
    enum nidsd_delivery outcome = nidsd_log_file_write(series->file, parcel, err);
    series->has_folder = outcome == NIDSD_DELIVERY_OK;
    return outcome;
}

static void tell_all(struct files *files, void (*tell)(struct nidsd_log_file *))
{
    for (size_t worker = 0; worker < MOST_WORKERS; worker++) {
        const struct series *series = files->series[worker];
        for (size_t i = 0; i < OPEN_LINK_TYPES && series[i].file; i++)
            tell(series[i].file);
    }
}

static void files_reopen(void *state)
{
    tell_all(state, nidsd_log_file_reopen);
}

static void files_close(void *state)
{
    tell_all(state, nidsd_log_file_close);
    free(state);
}

const struct nidsd_destination nidsd_destination_pcap_log = {
    .filetype = "regular",
    .create = files_create,
    .open = files_open,
    .write = files_write,
    .reopen = files_reopen,
    .close = files_close,
};
