#include "tests/fuzz/profiles.h"

#include "daemon/settings/config.h"
#include "daemon/settings/yaml_loader.h"
#include "tests/support/fuzz.h"

/* The tables whose size is fixed at the start are small, and so quick to set up. */
static const char stock[] = "detect.thresholds.memcap: 64 KiB\n"
                            "host.memcap: 64 KiB\n"
                            "scripts.limits.instructions: 20000\n";

static const char lavish[] =
    "packet-log.alerts: yes\n"
    "detect.guess-applayer-tx: yes\n"
    "app-layer.protocols:\n"
    "  http.libhtp.default-config: {double-decode-path: yes, double-decode-query: yes}\n"
    "  tls: {ja3-fingerprints: yes, ja4-fingerprints: yes, encryption-handling: full}\n"
    "  ssh: {hassh: yes, encryption-handling: full}\n"
    "  smtp.mime: {body-md5: yes, log-url-scheme: yes, extract-urls-schemes: [http, ftp]}\n"
    "outputs:\n"
    "  - eve-log:\n"
    "      ethernet: yes\n"
    "      community-id: yes\n"
    "      xff: {enabled: yes, mode: overwrite}\n"
    "      types:\n"
    "        - alert: {payload: yes, payload-printable: yes, payload-length: yes, packet: yes}\n"
    "        - anomaly: {types: {decode: yes, stream: yes}, packethdr: yes}\n"
    "        - http: {extended: yes, dump-all-headers: both}\n"
    "        - dns: {version: 2}\n"
    "        - tls:\n"
    "            custom: [subject, issuer, session_resumed, serial, fingerprint, sni, version,\n"
    "              not_before, not_after, certificate, ja3, ja3s, ja4, subjectaltname, client,\n"
    "              client_certificate, client_alpns, server_alpns, client_handshake,\n"
    "              server_handshake]\n"
    "        - files: {force-hash: [md5, sha1, sha256]}\n"
    "        - smtp: {extended: yes, custom: [received, x-originating-ip], md5: [body, subject]}\n"
    "        - dhcp: {extended: yes}\n"
    "        - sip: {reversed: yes}\n"
    "        - flow\n"
    "        - ftp\n"
    "        - ssh\n"
    "        - http2\n"
    "        - quic\n"
    "        - smb\n"
    "        - dcerpc\n"
    "        - krb5\n"
    "        - modbus\n"
    "        - dnp3\n"
    "  - unified2-alert\n"
    "  - pcap-log: {conditional: alerts, memcap: 64 KiB, flow-memcap: 2 KiB}\n";

static const char tight[] =
    "decoder.max-layers: 5\n"
    "defrag.memcap: 4 KiB\n"
    "flow.memcap: 8 KiB\n"
    "rows.memcap: 32 KiB\n"
    "packet-alert-max: 2\n"
    "stream.reassembly: {depth: 1500, memcap: 32 KiB, toserver-chunk-size: 30, look-back: 8}\n"
    "app-layer.memcap: 64 KiB\n"
    "app-layer.protocols:\n"
    "  ftp: {max-line-length: 32, max-tx: 3, max-preliminary-responses: 1, memcap: 400}\n"
    "  http.byterange.memcap: 300\n"
    "  http.libhtp.default-config:\n"
    "    {request-body-limit: 90, response-body-limit: 70, request-body-minimal-inspect-size: 16,\n"
    "     response-body-minimal-inspect-size: 16, request-body-inspect-window: 8,\n"
    "     response-body-inspect-window: 8, response-body-decompress-layer-limit: 1,\n"
    "     compression-bomb-limit: 100, meta-field-limit: 80, headers-limit: 5, max-tx: 3}\n"
    "  http2: {max-streams: 2, max-table-size: 100, max-reassembly-size: 200, max-frames: 4,\n"
    "          max-header-count: 6, compression-bomb-limit: 100}\n"
    "  dcerpc: {max-tx: 2, max-stub-size: 20}\n"
    "  smtp:\n"
    "    {max-tx: 2, max-rcpt: 2, max-rcpt-size: 30, mime.header-value-depth: 20,\n"
    "     inspected-tracker: {content-limit: 50, content-inspect-min-size: 9,\n"
    "                         content-inspect-window: 5}}\n"
    "  smb: {max-tx: 4, max-read-size: 200, max-write-size: 200, max-read-queue-size: 60,\n"
    "        max-read-queue-cnt: 2, max-write-queue-size: 60, max-write-queue-cnt: 2,\n"
    "        max-guid-cache-size: 2, max-read-offset-cache-size: 2, max-tree-cache-size: 2,\n"
    "        dcerpc.max-stub-size: 20}\n"
    "  modbus.request-flood: 2\n"
    "  dnp3: {max-tx: 2, max-objects: 3, max-points: 5}\n";

static const char enforcing[] =
    "inline.enabled: yes\n"
    "exception-policy: auto\n"
    "stream: {midstream-policy: ignore, reassembly.urgent.policy: gap}\n"
    "host-os-policy: {linux: 10.0.0.0/8, last: 198.0.0.0/8}\n"
    "app-layer.protocols:\n"
    "  tls.encryption-handling: bypass\n"
    "  ssh.encryption-handling: bypass\n"
    "  smtp: {raw-extraction: yes, mime.decode-mime: no}\n"
    "outputs:\n"
    "  - eve-log:\n"
    "      xff: {enabled: yes, deployment: forward}\n"
    "      types:\n"
    "        - alert: {verdict: yes}\n"
    "        - drop: {flows: all, alerts: yes, verdict: yes}\n"
    "        - http: {custom: [accept, cookie, server]}\n"
    "        - dns: {types: [a, txt, soa], formats: [grouped]}\n"
    "        - tls: {custom: [chain, client_chain]}\n"
    "        - smb: {types: [file, dcerpc, session_setup]}\n"
    "  - alert-fast\n"
    "  - alert-full\n"
    "  - alert-csv\n";

const struct nidsd_settings *fuzz_settings(enum fuzz_profile profile)
{
    static const char *const texts[FUZZ_PROFILES] = { stock, lavish, tight, enforcing };
    static struct nidsd_settings *all[FUZZ_PROFILES];
    if (all[profile])
        return all[profile];
    struct nidsd_error err;
    struct nidsd_settings *settings = all[profile] = nidsd_settings_new();
    fuzz_expect(nidsd_yaml_load_text(settings, "profile", nidsd_slice_text(texts[profile]), &err) &&
                    nidsd_config_default_outputs(settings, &err),
                &err);
    return settings;
}
