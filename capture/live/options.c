#include "capture/live/options.h"

#include <stdio.h>

enum {
    KEY_SIZE = 128
};

#define X(id, key, type, fallback, choices, help) \
    { key, NIDSD_SETTING_TYPE_##type, fallback, choices, help },
const struct nidsd_setting_info nidsd_capture_option_info[] = { NIDSD_CAPTURE_SETTINGS(X) };
#undef X

static const char *look_up(const struct nidsd_port_config *port, struct nidsd_slice list,
                           const char *member)
{
    const int items[] = { port->item, port->default_item };
    for (size_t i = 0; i < NIDSD_COUNT_OF(items); i++) {
        char key[KEY_SIZE];
        snprintf(key, sizeof(key), "%.*s.%d.%s", NIDSD_SLICE_ARGS(list), items[i], member);
        const char *value = items[i] < 0 ? NULL : nidsd_settings_lookup(port->settings, key);
        if (value)
            return value;
    }
    return NULL;
}

const char *nidsd_port_member(const struct nidsd_port_config *port, const char *list,
                              const char *member)
{
    return look_up(port, nidsd_slice_text(list), member);
}

/* The value in the port's item, or else in the default item; NULL if neither has one. */
static const char *given(const struct nidsd_port_config *port, enum nidsd_capture_option id)
{
    static const char any_item[] = ".N.";
    const char *key = nidsd_capture_option_info[id].key;
    const char *position = strstr(key, any_item);
    if (!position)
        return nidsd_settings_lookup(port->settings, key);
    return look_up(port, nidsd_slice_of(key, position - key), position + strlen(any_item));
}

const char *nidsd_port_text(const struct nidsd_port_config *port, enum nidsd_capture_option id)
{
    const char *value = given(port, id);
    return value ? value : nidsd_capture_option_info[id].fallback;
}

uint64_t nidsd_port_number(const struct nidsd_port_config *port, enum nidsd_capture_option id)
{
    struct nidsd_error unused;
    uint64_t number = 0;
    nidsd_setting_parse(&nidsd_capture_option_info[id], nidsd_port_text(port, id), &number,
                        &unused);
    return number;
}
