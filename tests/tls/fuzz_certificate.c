#include "proto/tls/certificate_details.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_slice input = nidsd_slice_of(data, size);
    struct nidsd_arena arena = { 0 };
    struct nidsd_slice text;
    struct nidsd_certificate certificate;
    if (nidsd_certificate_read(&certificate, input) != NIDSD_CERTIFICATE_SOUND) {
        /* Few inputs are whole certificates, so the rest serve as names. */
        certificate.subject = certificate.alt_names = input;
    }
    nidsd_certificate_name_text(certificate.subject, &arena, &text);
    struct nidsd_cursor names = nidsd_cursor_of(certificate.alt_names);
    for (struct nidsd_der name; nidsd_der_next(&names, &name);)
        nidsd_certificate_alt_name_text(&name, &arena, &text);
    nidsd_arena_release(&arena);

    struct nidsd_pool pool = { 0 };
    struct nidsd_bytes name = { 0 };
    struct nidsd_certificate_details details;
    nidsd_certificate_read_details(&certificate, &details);
    nidsd_certificate_is_for(&certificate, nidsd_slice_text("a.b"));
    nidsd_certificate_append_name(&pool, &name, certificate.subject);
    nidsd_bytes_release(&pool, &name);
    nidsd_pool_drain(&pool);
    return 0;
}
