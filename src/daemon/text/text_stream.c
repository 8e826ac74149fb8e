#include "daemon/text/text_stream.h"

static ssize_t append(void *text, const char *bytes, size_t length)
{
    nidsd_json_raw(text, bytes, length);
    return (ssize_t)length;
}

/* Only for ftell(). */
static int tell(void *text, off64_t *offset, int whence)
{
    if (whence == SEEK_SET || *offset != 0)
        return -1;
    *offset = (off64_t)((const struct nidsd_json *)text)->length;
    return 0;
}

FILE *nidsd_text_stream_open(struct nidsd_json *text)
{
    return fopencookie(text, "w", (cookie_io_functions_t){ .write = append, .seek = tell });
}

bool nidsd_text_stream_close(FILE *stream, struct nidsd_json *text)
{
    bool whole = !ferror(stream);
    whole &= fclose(stream) == 0;
    nidsd_json_raw(text, "", 1);
    if (!whole || text->failed) {
        nidsd_json_release(text);
        return false;
    }
    text->length--;
    return true;
}
