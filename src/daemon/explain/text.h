/* Prints what --explain found. */
#pragma once

#include "daemon/explain/sources.h"
#include "detect/explain/explain.h"

struct nidsd_explain_report {
    FILE *out;
    const struct nidsd_settings *settings;
    const struct nidsd_rule_sources *sources;
    bool verbose; /* show every flow that was kept */
    uint64_t packets;
    uint64_t flows;
};

void nidsd_explain_print_unloaded(const struct nidsd_explain_report *report);
/* For a rule that loaded, and that no kind of packet fits. */
void nidsd_explain_print_inert(const struct nidsd_explain_report *report);
void nidsd_explain_print(const struct nidsd_explain_report *report,
                         const struct nidsd_explanation *explanation);
