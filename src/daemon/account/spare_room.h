/* Room on the log disk that the logs cannot take, so that summary.json fits at the end. */
#pragma once

#include <stdbool.h>

/* All zeros holds nothing. */
struct nidsd_spare_room {
    bool held;
    int fd;
};

/* Does nothing where the room, or the means to hold it, is lacking. */
void nidsd_spare_room_hold(struct nidsd_spare_room *room, const char *folder);
void nidsd_spare_room_release(struct nidsd_spare_room *room);
