#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool nidsd_error_set(struct nidsd_error *err, enum nidsd_error_code code, const char *format, ...)
{
    char raw[sizeof(err->text)];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof(raw), format, args);
    va_end(args);
    /* Callers may go on without a file that cannot be read, but not for this reason. */
    bool lacks_memory =
        code == NIDSD_ERR_SYSTEM && errno == ENOMEM && strstr(raw, strerror(ENOMEM));
    err->code = lacks_memory ? NIDSD_ERR_MEMORY : code;
    nidsd_text_printable(err->text, sizeof(err->text), nidsd_slice_text(raw));
    return false;
}

bool nidsd_error_prefix(struct nidsd_error *err, const char *format, ...)
{
    char context[sizeof(err->text)];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof(context), format, args);
    va_end(args);
    return nidsd_error_set(err, err->code, "%s: %s", context, err->text);
}

bool nidsd_error_memory(struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_MEMORY, "out of memory");
}
