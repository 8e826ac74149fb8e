/* The kinds of rows: id, and the name of the log, whose maker is nidsd_maker_NAME. */
#pragma once

/* clang-format off */
#define NIDSD_ROW_KINDS(X) \
    X(CONN, conn) \
    X(DNS, dns) \
    X(HTTP, http) \
    X(SSL, ssl) \
    X(X509, x509) \
    X(SSH, ssh) \
    X(FTP, ftp) \
    X(SMTP, smtp) \
    X(DHCP, dhcp) \
    X(SMB_FILES, smb_files) \
    X(DCE_RPC, dce_rpc) \
    X(KERBEROS, kerberos) \
    X(FILES, files) \
    X(NOTICE, notice) \
    X(WEIRD, weird) \
    X(CONNECTION_FAILURE, connection_failure) /* for scripts alone: it has no log */

#define X(id, name) NIDSD_ROW_##id,
enum nidsd_row_id {
    NIDSD_ROW_KINDS(X)
    NIDSD_ROW_COUNT,
    NIDSD_ROW_CUSTOM = NIDSD_ROW_COUNT, /* every kind that is made at run time: a script's own log */
};
#undef X
/* clang-format on */
