/* The commands of FTP's control connection. */
#pragma once

#include "base/slice.h"

enum nidsd_ftp_kind {
    NIDSD_FTP_PLAIN,
    NIDSD_FTP_PORT,
    NIDSD_FTP_EPRT,
    NIDSD_FTP_PASV,
    NIDSD_FTP_EPSV,
    NIDSD_FTP_AUTH,
    /* These use the data channel. */
    NIDSD_FTP_LISTING,
    NIDSD_FTP_NAMED_FILE,
    NIDSD_FTP_UNIQUE_FILE, /* the server chooses its name */
};

struct nidsd_ftp_command {
    char name[6];
    uint8_t kind; /* enum nidsd_ftp_kind */
    bool unnamed; /* to records and rules it is an unknown command, as it is in Suricata */
};

/* In any case. NULL if there is none. */
const struct nidsd_ftp_command *nidsd_ftp_command_named(struct nidsd_slice name);
/* Takes a line without its end. NULL if the command is unknown. */
const struct nidsd_ftp_command *nidsd_ftp_command_read(struct nidsd_slice line,
                                                       struct nidsd_slice *argument);

static inline bool nidsd_ftp_is_active(enum nidsd_ftp_kind kind)
{
    return kind == NIDSD_FTP_PORT || kind == NIDSD_FTP_EPRT;
}

static inline bool nidsd_ftp_is_passive(enum nidsd_ftp_kind kind)
{
    return kind == NIDSD_FTP_PASV || kind == NIDSD_FTP_EPSV;
}

static inline bool nidsd_ftp_is_transfer(enum nidsd_ftp_kind kind)
{
    return kind >= NIDSD_FTP_LISTING;
}
