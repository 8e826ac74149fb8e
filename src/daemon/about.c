#include "daemon/about.h"

#include <nidsd/nidsd.h>
#include <string.h>

#include "capture/live/back_ends.h"

void nidsd_print_version(const char *program, FILE *out)
{
    /* suricata-update chooses the rules to download by the first number. */
    if (strcmp(basename(program), "suricata") == 0)
        fprintf(out, "Compatible with Suricata version " NIDSD_SURICATA_VERSION " (nidsd %s)\n",
                nidsd_version());
    else
        fprintf(out, "nidsd %s\n", nidsd_version());
}

void nidsd_print_build_info(const char *program, FILE *out)
{
    nidsd_print_version(program, out);
    /* HAVE_NSS is what suricata-update takes to mean that JA3 rules work. */
    fputs("Features: PCRE_JIT HYPERSCAN HAVE_NSS HAVE_JA3 HAVE_JA4" NIDSD_OUTPUT_FEATURES "\n"
          "Capture: file",
          out);
    for (const struct nidsd_back_end *back_end = nidsd_back_ends; back_end->name; back_end++) {
        if (back_end->ops)
            fprintf(out, " %s", back_end->name);
    }
    fputs("\nCompiler: " NIDSD_COMPILER "\n"
          "  --prefix         " NIDSD_PREFIX "\n"
          "  --sysconfdir     " NIDSD_SYSCONFDIR "\n"
          "  --localstatedir  " NIDSD_LOCALSTATEDIR "\n"
          "  --datarootdir    " NIDSD_DATADIR "\n",
          out);
}
