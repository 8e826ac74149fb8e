/* A script's own log: a kind of row that belongs to the rule set. */
#pragma once

struct nidsd_script_log;

void nidsd_script_log_free(struct nidsd_script_log *log);
