/* The file of one log, such as conn.log, with its rotation. Its first row creates it. */
#pragma once

#include "output/destinations/log_file.h"
#include "output/zeek/catalogue.h"

/* What all the logs of the output have in common. */
struct nidsd_zeek_folder {
    struct nidsd_log_file_spec spec; /* its name is not used */
    bool is_json;
    struct nidsd_account *account;
};

struct nidsd_zeek_log {
    const struct nidsd_zeek_folder *folder;
    struct nidsd_zeek_layout layout;
    char path[PATH_MAX];
    int fd;          /* -1 while no file is open */
    bool has_header; /* or is to get one */
    bool has_rows;
    bool opened_before;
    bool told_of_leftovers;
    time_t opened;
    time_t next_rotation; /* 0 for never */
    time_t next_stamp;    /* stamps rise, even when files fill within a second */
};

/* False if the path is too long. */
bool nidsd_zeek_log_path(const struct nidsd_zeek_folder *folder, const char *name,
                         char path[PATH_MAX]);
/* Writes some or all of the parcel, whose rows have this layout. False sets errno and *err. */
bool nidsd_zeek_log_write(struct nidsd_zeek_log *log, const struct nidsd_zeek_layout *layout,
                          struct nidsd_parcel *parcel, struct nidsd_error *err);
/* Rotates it, if it is time. */
void nidsd_zeek_log_poll(struct nidsd_zeek_log *log, time_t now);
/* Ends the file if it has been moved away. */
void nidsd_zeek_log_reopen(struct nidsd_zeek_log *log);
void nidsd_zeek_log_end(struct nidsd_zeek_log *log);
