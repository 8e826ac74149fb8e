/* nidsd --top: a live view of the sensor whose control socket the settings name. */
#pragma once

#include "base/settings.h"

bool nidsd_run_top(const struct nidsd_settings *settings);
