#include "output/common/sensor_name.h"

#include <unistd.h>

#include "output/section.h"

const char *nidsd_sensor_name(const struct nidsd_settings *settings, struct nidsd_host_name *spare)
{
    const struct nidsd_list_item root = { .settings = settings };
    const char *name = nidsd_option_text(&root, NIDSD_OPTION_SENSOR_NAME);
    if (*name)
        return name;
    bool is_named = gethostname(spare->text, sizeof(spare->text)) == 0 && *spare->text;
    return is_named ? spare->text : "nidsd";
}
