/* A log file, or a series of them: the file destination, and a part for others to build on. */
#pragma once

#include "output/destinations/destination.h"

struct nidsd_log_file;

/* Any limit that is 0 does not apply. */
struct nidsd_log_file_spec {
    char folder[PATH_MAX];
    char name[PATH_MAX]; /* in the folder unless it is absolute */
    const struct nidsd_framing *framing;
    mode_t mode;
    bool exact_mode; /* whatever the umask, and for a file that exists too */
    bool append;
    bool lazy;    /* created by its first record */
    bool literal; /* the name is no pattern for strftime */
    /* Each file is new, and named name.<seconds>. Otherwise rotation renames the full one so. */
    bool stamped;
    bool has_separator; /* these two if so: the name lacks no dot, and this follows the seconds */
    char suffix[NAME_MAX];

    uint64_t rotate_size;
    uint64_t rotate_seconds;
    bool rotate_on_the_dot; /* at multiples of that in local time */
    /* The oldest files of the series are deleted to keep within these, earlier runs' too. */
    uint64_t max_files;
    uint64_t disk_limit;

    /* The size at which a file that is not rotated takes no more, and the setting that gave it. */
    uint64_t size_limit;
    const char *size_limit_key;
};

/* Fills in what the settings of every output say. */
bool nidsd_log_file_read_spec(struct nidsd_log_file_spec *file,
                              const struct nidsd_destination_spec *spec, struct nidsd_error *err);
/* Reads a value of rotate-interval into the spec: minute, hour, day, or like 30m. */
bool nidsd_log_file_interval(struct nidsd_log_file_spec *spec, const char *text);
/* When a file that begins at this time is to end; 0 for never. */
time_t nidsd_log_file_rotation_after(const struct nidsd_log_file_spec *spec, time_t time);
/* Whether that rotation is so far from the time that the clock must have been set back. */
bool nidsd_log_file_is_far_off(const struct nidsd_log_file_spec *spec, time_t rotation,
                               time_t time);

/* These are as in struct nidsd_destination. */
struct nidsd_log_file *nidsd_log_file_new(const struct nidsd_log_file_spec *spec,
                                          struct nidsd_account *account, struct nidsd_error *err);
enum nidsd_delivery nidsd_log_file_open(struct nidsd_log_file *file, struct nidsd_error *err);
enum nidsd_delivery nidsd_log_file_write(struct nidsd_log_file *file, struct nidsd_parcel *parcel,
                                         struct nidsd_error *err);
void nidsd_log_file_poll(struct nidsd_log_file *file);
void nidsd_log_file_reopen(struct nidsd_log_file *file);
void nidsd_log_file_close(struct nidsd_log_file *file);
