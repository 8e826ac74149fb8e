#include "proto/ftp/commands.h"

#include <stdlib.h>

enum {
    TELNET_FIRST_CODE = 240,
    TELNET_WILL = 251,
    TELNET_IAC = 255,
};

/* In alphabetical order. */
static const struct nidsd_ftp_command commands[] = {
    { "ABOR" },
    { "ACCT" },
    { "ALLO" },
    { "APPE", NIDSD_FTP_NAMED_FILE },
    { "AUTH", NIDSD_FTP_AUTH, .unnamed = true },
    { "CDUP" },
    { "CHMOD" },
    { "CWD" },
    { "DELE" },
    { "EPRT", NIDSD_FTP_EPRT },
    { "EPSV", NIDSD_FTP_EPSV },
    { "HELP" },
    { "IDLE" },
    { "LIST", NIDSD_FTP_LISTING },
    { "MAIL" },
    { "MDTM" },
    { "MKD" },
    { "MLFL" },
    { "MLSD", NIDSD_FTP_LISTING },
    { "MODE" },
    { "MRCP" },
    { "MRSQ" },
    { "MSAM" },
    { "MSND" },
    { "MSOM" },
    { "NLST", NIDSD_FTP_LISTING },
    { "NOOP" },
    { "PASS" },
    { "PASV", NIDSD_FTP_PASV },
    { "PORT", NIDSD_FTP_PORT },
    { "PWD" },
    { "QUIT" },
    { "REIN" },
    { "REST" },
    { "RETR", NIDSD_FTP_NAMED_FILE },
    { "RMD" },
    { "RNFR" },
    { "RNTO" },
    { "SITE" },
    { "SIZE" },
    { "SMNT" },
    { "STAT" },
    { "STOR", NIDSD_FTP_NAMED_FILE },
    { "STOU", NIDSD_FTP_UNIQUE_FILE },
    { "STRU" },
    { "SYST" },
    { "TYPE" },
    { "UMASK" },
    { "USER" },
};

static int compare(const void *name, const void *command)
{
    return strcmp(name, ((const struct nidsd_ftp_command *)command)->name);
}

const struct nidsd_ftp_command *nidsd_ftp_command_named(struct nidsd_slice name)
{
    char capitals[sizeof(commands[0].name)] = "";
    if (name.length >= sizeof(capitals))
        return NULL;
    for (size_t i = 0; i < name.length; i++) {
        if (!nidsd_is_letter(name.data[i]))
            return NULL;
        capitals[i] = (char)(name.data[i] & ~0x20);
    }
    return bsearch(capitals, commands, NIDSD_COUNT_OF(commands), sizeof(commands[0]), compare);
}

/* Servers drop Telnet's codes, which precede ABOR and can be put inside any command to hide it. */
static size_t telnet_length(struct nidsd_slice text)
{
    if (text.data[0] < TELNET_FIRST_CODE)
        return 0;
    bool has_option = text.data[0] >= TELNET_WILL && text.data[0] != TELNET_IAC;
    return has_option ? 2 : 1;
}

const struct nidsd_ftp_command *nidsd_ftp_command_read(struct nidsd_slice line,
                                                       struct nidsd_slice *argument)
{
    uint8_t word[sizeof(commands[0].name)];
    size_t length = 0;
    while (line.length && length < sizeof(word)) {
        size_t skipped = telnet_length(line);
        if (!skipped && !nidsd_is_space(line.data[0]))
            word[length++] = line.data[0];
        else if (!skipped && length)
            break;
        line = nidsd_slice_after(line, nidsd_max(skipped, 1));
    }
    *argument = nidsd_slice_after(line, 1);
    struct nidsd_slice name = nidsd_slice_of(word, length);
    /* RFC 775's XCWD, XMKD, XPWD and XRMD. */
    if (length == 4 && nidsd_lower(word[0]) == 'x')
        name = nidsd_slice_after(name, 1);
    return nidsd_ftp_command_named(name);
}
