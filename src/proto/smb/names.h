/* What records call SMB's codes. */
#pragma once

#include "base/text.h"

struct nidsd_smb_code {
    uint32_t value;
    const char *name;
};

struct nidsd_smb_names {
    const struct nidsd_smb_code *codes; /* ascending */
    size_t count;
};

extern const struct nidsd_smb_names nidsd_smb1_commands;
extern const struct nidsd_smb_names nidsd_smb2_commands;
extern const struct nidsd_smb_names nidsd_smb2_dialects;
extern const struct nidsd_smb_names nidsd_smb_functions;
extern const struct nidsd_smb_names nidsd_smb_statuses;
extern const struct nidsd_smb_names nidsd_smb_dos_errors;
extern const struct nidsd_smb_names nidsd_smb_server_errors;

/* A code without a name is written in decimal, into "digits". */
struct nidsd_slice nidsd_smb_name(const struct nidsd_smb_names *names, uint32_t value,
                                  char digits[NIDSD_DECIMAL_SIZE]);
