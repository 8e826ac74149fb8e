/* --profile-rules: what each rule cost on all the workers, and why. */
#pragma once

#include <nidsd/nidsd.h>
#include <stdio.h>

struct nidsd_rule_profile;

/* Makes every later worker of the compiled set time its rules. NULL for want of memory. */
struct nidsd_rule_profile *nidsd_rule_profile_new(struct nidsd_ruleset *ruleset);
void nidsd_rule_profile_free(struct nidsd_rule_profile *profile);

/* Once for each worker, when it has finished. */
void nidsd_rule_profile_add(struct nidsd_rule_profile *profile, const struct nidsd_worker *worker);
/* The same for a worker that has committed this switch away from the profile's rules. */
void nidsd_rule_profile_add_former(struct nidsd_rule_profile *profile,
                                   const struct nidsd_switchover *switchover);
/* Takes over the costs of the rules that a successor still has. */
void nidsd_rule_profile_inherit(struct nidsd_rule_profile *profile,
                                const struct nidsd_ruleset *successor,
                                const struct nidsd_rule_profile *earlier);
/* Prints the costliest rules, and writes all that were checked to rule-profile.json. */
bool nidsd_rule_profile_report(struct nidsd_rule_profile *profile, const char *folder, FILE *out,
                               struct nidsd_error *err);
