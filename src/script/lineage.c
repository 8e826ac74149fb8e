#include "script/lineage.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FAULT_BURST = 10,
    PRINT_BURST = 100,
};

static const uint64_t fault_interval_ns = 60ULL * 1000 * 1000 * 1000;
static const uint64_t print_interval_ns = 1000ULL * 1000 * 1000;

struct nidsd_script_lineage *nidsd_script_lineage_new(void)
{
    struct nidsd_script_lineage *lineage = calloc(1, sizeof(*lineage));
    if (!lineage)
        return NULL;
    lineage->holders = 1;
    pthread_mutex_init(&lineage->lock, NULL);
    pthread_mutex_init(&lineage->clock.lock, NULL);
    return lineage;
}

void nidsd_script_lineage_leave(struct nidsd_script_lineage *lineage)
{
    if (!lineage || --lineage->holders > 0)
        return;
    for (struct nidsd_script_record *record = lineage->records, *next; record; record = next) {
        next = record->next;
        free(record);
    }
    pthread_mutex_destroy(&lineage->lock);
    pthread_mutex_destroy(&lineage->clock.lock);
    free(lineage);
}

struct nidsd_script_tally *nidsd_script_lineage_tally(struct nidsd_script_lineage *lineage,
                                                      const char *name)
{
    pthread_mutex_lock(&lineage->lock);
    struct nidsd_script_record *record = lineage->records;
    while (record && strcmp(record->name, name) != 0)
        record = record->next;
    size_t size = strlen(name) + 1;
    if (!record && (record = calloc(1, sizeof(*record) + size))) {
        memcpy(record->name, name, size);
        record->next = lineage->records;
        lineage->records = record;
    }
    pthread_mutex_unlock(&lineage->lock);
    return record ? &record->tally : NULL;
}

static struct nidsd_script_record *record_of(const struct nidsd_script *script)
{
    return (struct nidsd_script_record *)script->tally;
}

enum permission {
    GRANTED,
    FIRST_REFUSAL,
    REFUSED
};

static enum permission ask(const struct nidsd_scripts *scripts, struct nidsd_allowance *allowance,
                           unsigned burst, uint64_t interval_ns)
{
    uint64_t now = scripts->services.now ? scripts->services.now() : 0;
    enum permission permission = GRANTED;
    pthread_mutex_lock(&scripts->lineage->lock);
    if (allowance->spent_until_ns <= now)
        *allowance = (struct nidsd_allowance){ now };
    if (allowance->spent_until_ns - now <= (burst - 1) * interval_ns) {
        allowance->spent_until_ns += interval_ns;
    } else {
        permission = allowance->was_refused ? REFUSED : FIRST_REFUSAL;
        allowance->was_refused = true;
    }
    pthread_mutex_unlock(&scripts->lineage->lock);
    return permission;
}

static void say(const struct nidsd_script *script, bool is_fault, enum permission permission,
                const char *line, const char *refusal)
{
    const struct nidsd_script_services *services = &script->scripts->services;
    if (!services->say || permission == REFUSED)
        return;
    char text[sizeof(struct nidsd_error)];
    if (permission == FIRST_REFUSAL || !is_fault) {
        snprintf(text, sizeof(text), "%s: %s", script->name,
                 permission == GRANTED ? line : refusal);
        line = text;
    }
    services->say(is_fault, line);
}

void nidsd_script_report_fault(const struct nidsd_script *script, const struct nidsd_error *fault)
{
    struct nidsd_script_record *record = record_of(script);
    pthread_mutex_lock(&script->scripts->lineage->lock);
    record->last_fault = *fault;
    pthread_mutex_unlock(&script->scripts->lineage->lock);
    record->tally.faults++;
    say(script, true, ask(script->scripts, &record->faults, FAULT_BURST, fault_interval_ns),
        fault->text, "the script keeps failing; one fault a minute is shown, and all are counted");
}

void nidsd_script_last_fault(const struct nidsd_script *script, struct nidsd_error *fault)
{
    pthread_mutex_lock(&script->scripts->lineage->lock);
    *fault = record_of(script)->last_fault;
    pthread_mutex_unlock(&script->scripts->lineage->lock);
}

void nidsd_script_print(const struct nidsd_script *script, const char *line)
{
    struct nidsd_allowance *prints = &record_of(script)->prints;
    say(script, false, ask(script->scripts, prints, PRINT_BURST, print_interval_ns), line,
        "the script prints too much; one line a second is shown");
}
