/* Reads "threading.cpu-affinity", as Suricata 8 has it (a mapping) or as earlier ones do (a list).
 */
#pragma once

#include "daemon/process/placement.h"

/* Cores that the process may not use are left out, since such files travel between machines. */
bool nidsd_threading_section_read(struct nidsd_placement *placement,
                                  const struct nidsd_settings *settings, struct nidsd_error *err);
