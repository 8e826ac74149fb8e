#include "daemon/account/script_tallies.h"

#include <limits.h>

#include "base/text.h"
#include "daemon/text/figures.h"
#include "engine/ruleset.h"
#include "script/scripts.h"

/* Rules that call one file share its tally. */
static bool is_repeated(const struct nidsd_script *script)
{
    for (size_t i = 0; i < script->index; i++) {
        if (script->scripts->list.items[i]->tally == script->tally)
            return true;
    }
    return false;
}

static void print_count(const char *before, uint64_t count, const char *noun, FILE *out)
{
    fprintf(out, "%s%s %s%s", before, nidsd_figure_count(count).text, noun, nidsd_plural(count));
}

void nidsd_script_tallies_print(const struct nidsd_ruleset *ruleset, FILE *out)
{
    for (size_t i = 0; i < ruleset->scripts->list.count; i++) {
        const struct nidsd_script *script = ruleset->scripts->list.items[i];
        const struct nidsd_script_tally *tally = script->tally;
        if (is_repeated(script))
            continue;
        char name[NAME_MAX];
        nidsd_text_printable(name, sizeof(name), nidsd_slice_text(script->name));
        fprintf(out, "%s  %s", i == 0 ? "\nScripts:\n" : "", name);
        print_count(": ", tally->calls, "call", out);
        if (tally->notices)
            print_count(", ", tally->notices, "notice", out);
        if (tally->faults)
            print_count(", ", tally->faults, "fault", out);
        if (tally->skipped)
            print_count(", ", tally->skipped, "skipped event", out);
        fputc('\n', out);
    }
}

void nidsd_script_tallies_write(const struct nidsd_ruleset *ruleset, struct nidsd_json *json)
{
    nidsd_json_array(json, "scripts");
    for (size_t i = 0; i < ruleset->scripts->list.count; i++) {
        const struct nidsd_script *script = ruleset->scripts->list.items[i];
        if (is_repeated(script))
            continue;
        struct nidsd_error fault;
        nidsd_script_last_fault(script, &fault);
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "name", script->name);
        nidsd_json_text(json, "file", script->path);
        nidsd_json_number(json, "calls", script->tally->calls);
        nidsd_json_number(json, "faults", script->tally->faults);
        nidsd_json_number(json, "skipped", script->tally->skipped);
        nidsd_json_number(json, "notices", script->tally->notices);
        if (fault.text[0])
            nidsd_json_text(json, "last_fault", fault.text);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}
