#include "daemon/offline/progress.h"

#include <stdio.h>

#include "base/slice.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"

enum {
    BAR_WIDTH = 20,
    LONGEST_LINE = 256
};

static void describe_share(const struct nidsd_capture_progress *progress, double seconds, char *out,
                           size_t size)
{
    uint64_t read = nidsd_min(progress->bytes_read, progress->bytes_total);
    double share = (double)read / (double)progress->bytes_total;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
    unsigned left = (unsigned)(seconds * (1 - share) / share + 0.5);
    snprintf(out, size, "[%s] %3d%%  %u:%02u left", bar, (int)(100 * share), left / 60, left % 60);
}

void nidsd_progress_draw(const struct nidsd_capture_progress *progress, uint64_t packets,
                         double seconds)
{
    char amount[64];
    if (progress->bytes_total && progress->bytes_read)
        describe_share(progress, seconds, amount, sizeof(amount));
    else
        snprintf(amount, sizeof(amount), "%s",
                 nidsd_figure_scaled((double)progress->bytes_read, "B").text);

    const char *input = progress->input ? progress->input : "";
    const char *slash = strrchr(input, '/');
    char line[LONGEST_LINE];
    snprintf(line, sizeof(line), "%s  %s packets  %s", amount, nidsd_figure_count(packets).text,
             slash ? slash + 1 : input);
    nidsd_status_line(line);
}
