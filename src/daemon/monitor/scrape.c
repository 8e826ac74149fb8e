#include "daemon/monitor/scrape.h"

static struct nidsd_slice without_return(struct nidsd_slice line)
{
    bool has_return = line.length && line.data[line.length - 1] == '\r';
    return nidsd_slice_first(line, line.length - has_return);
}

/* Where the first empty line after the request line ends, or 0. */
static size_t find_end(struct nidsd_slice input)
{
    struct nidsd_slice rest = input;
    bool begun = false;
    while (nidsd_slice_find(rest, '\n') < rest.length) {
        bool is_empty = without_return(nidsd_slice_split(&rest, '\n')).length == 0;
        if (is_empty && begun)
            return input.length - rest.length;
        begun = !is_empty;
    }
    return 0;
}

size_t nidsd_scrape_measure(struct nidsd_slice input)
{
    input = nidsd_slice_first(input, NIDSD_LONGEST_SCRAPE);
    size_t end = find_end(input);
    return end == 0 && input.length == NIDSD_LONGEST_SCRAPE ? input.length : end;
}

/* A proxy sends the scheme and the host too. */
static struct nidsd_slice path_of(struct nidsd_slice target)
{
    static const char scheme[] = "http://";
    target = nidsd_slice_split(&target, '?');
    if (!nidsd_slice_starts_nocase(target, scheme))
        return target;
    target = nidsd_slice_after(target, strlen(scheme));
    return nidsd_slice_after(target, nidsd_slice_find(target, '/'));
}

struct nidsd_scrape nidsd_scrape_parse(struct nidsd_slice head)
{
    struct nidsd_slice rest = nidsd_slice_trim(head);
    struct nidsd_slice version = without_return(nidsd_slice_split(&rest, '\n'));
    struct nidsd_slice method = nidsd_slice_split(&version, ' ');
    struct nidsd_slice target = nidsd_slice_split(&version, ' ');
    struct nidsd_scrape scrape = { NIDSD_SCRAPE_OK, nidsd_slice_is(method, "HEAD") };
    if (find_end(head) == 0)
        scrape.status = NIDSD_SCRAPE_TOO_LARGE;
    else if (target.length == 0 || !nidsd_slice_starts(version, "HTTP/"))
        scrape.status = NIDSD_SCRAPE_BAD_REQUEST;
    else if (!nidsd_slice_is(version, "HTTP/1.1") && !nidsd_slice_is(version, "HTTP/1.0"))
        scrape.status = NIDSD_SCRAPE_BAD_VERSION;
    else if (!scrape.head_only && !nidsd_slice_is(method, "GET"))
        scrape.status = NIDSD_SCRAPE_BAD_METHOD;
    else if (!nidsd_slice_is(path_of(target), "/metrics"))
        scrape.status = NIDSD_SCRAPE_NOT_FOUND;
    return scrape;
}

const char *nidsd_scrape_phrase(enum nidsd_scrape_status status)
{
    switch (status) {
    case NIDSD_SCRAPE_OK:
        return "OK";
    case NIDSD_SCRAPE_BAD_REQUEST:
        return "Bad Request";
    case NIDSD_SCRAPE_NOT_FOUND:
        return "Not Found";
    case NIDSD_SCRAPE_BAD_METHOD:
        return "Method Not Allowed";
    case NIDSD_SCRAPE_TOO_LARGE:
        return "Request Header Fields Too Large";
    case NIDSD_SCRAPE_BAD_VERSION:
        return "HTTP Version Not Supported";
    default:
        return "Internal Server Error";
    }
}
