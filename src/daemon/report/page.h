/* The report as HTML. */
#pragma once

#include <stdio.h>

#include "daemon/report/account.h"
#include "daemon/report/log_files.h"

struct nidsd_page {
    const char *folder;
    const struct nidsd_log_files *files;
    const struct nidsd_findings *findings; /* finished */
    const struct nidsd_run_account *account;
};

void nidsd_page_write(const struct nidsd_page *page, FILE *out);

/* Its sections, without their headings. The first four need an alert. */
void nidsd_page_chart(const struct nidsd_page *page, FILE *out);
void nidsd_page_rules(const struct nidsd_page *page, FILE *out);
void nidsd_page_hosts(const struct nidsd_page *page, FILE *out);
void nidsd_page_samples(const struct nidsd_page *page, FILE *out);
void nidsd_page_ledger(const struct nidsd_page *page, FILE *out);

extern const char nidsd_page_style[];
