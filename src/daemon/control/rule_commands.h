/* The commands about the rules and their datasets. */
#pragma once

#include "daemon/control/commands.h"

bool nidsd_command_reload(struct nidsd_call *call);
bool nidsd_command_start_reload(struct nidsd_call *call);
bool nidsd_command_reload_time(struct nidsd_call *call);
bool nidsd_command_rule_counts(struct nidsd_call *call);
bool nidsd_command_failed_rules(struct nidsd_call *call);

bool nidsd_command_dataset_add(struct nidsd_call *call);
bool nidsd_command_dataset_remove(struct nidsd_call *call);
bool nidsd_command_dataset_lookup(struct nidsd_call *call);
