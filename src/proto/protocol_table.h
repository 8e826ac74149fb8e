/* The application protocols, in the order in which they are probed: id, symbol, name. */
#pragma once

#include "base/slice.h"

/* clang-format off */
#define NIDSD_PROTOCOLS(X) \
    X(HTTP, http, "http") \
    X(HTTP2, http2, "http2") \
    X(TLS, tls, "tls") \
    X(SSH, ssh, "ssh") \
    X(SMTP, smtp, "smtp") \
    X(FTP, ftp, "ftp") \
    X(FTP_DATA, ftp_data, "ftp-data") \
    X(DCERPC, dcerpc, "dcerpc") /* before SMB, which answers to its name too */ \
    X(SMB, smb, "smb") \
    X(KRB5, krb5, "krb5") \
    X(DNS, dns, "dns") \
    X(DOH2, doh2, "doh2") /* after DNS, as HTTP/2 is after HTTP: it answers to that name */ \
    X(DHCP, dhcp, "dhcp") \
    X(SIP, sip, "sip") \
    X(DNP3, dnp3, "dnp3") \
    X(MODBUS, modbus, "modbus") \
    X(QUIC, quic, "quic") /* last: on its own ports it takes nearly anything */

#define X(id, symbol, name) NIDSD_APP_##id,
enum nidsd_app_id {
    NIDSD_APP_UNKNOWN, /* not decided yet */
    NIDSD_APP_FAILED,  /* none of those below */
    NIDSD_PROTOCOLS(X)
    NIDSD_APP_COUNT,
    NIDSD_APP_FIRST = NIDSD_APP_FAILED + 1,
};
#undef X
/* clang-format on */

#define X(id, symbol, name) extern const struct nidsd_protocol nidsd_protocol_##symbol;
NIDSD_PROTOCOLS(X)
#undef X

/* "unknown" and "failed" have rows too, with nothing but a name. */
extern const struct nidsd_protocol *const nidsd_protocols[NIDSD_APP_COUNT];

/* By name or alias; -1 if there is none. */
int nidsd_protocol_find(struct nidsd_slice name);
/* A bit for each protocol that a rule with this name applies to: "http" covers HTTP/2 as well. */
uint64_t nidsd_protocols_named(struct nidsd_slice name);
/* A bit for the protocol, and for each that shares its parser, state, events and frames. */
uint64_t nidsd_protocol_variants(enum nidsd_app_id app);
