/* Puts together the paths of the files that settings and rules name. */
#pragma once

#include <limits.h>
#include <nidsd/nidsd.h>

#include "base/slice.h"

/* With its last slash; empty if the path has none. */
struct nidsd_slice nidsd_path_folder(const char *path);
/* An absolute name stands as it is, as does any name in the folder "" or ".". */
bool nidsd_path_join(char path[PATH_MAX], struct nidsd_slice folder, const char *name,
                     struct nidsd_error *err);
