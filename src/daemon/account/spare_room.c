#include "daemon/account/spare_room.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    SPARE_SIZE = 256 * 1024
};

/* The file has no name, so a run that is killed leaves nothing behind. */
void nidsd_spare_room_hold(struct nidsd_spare_room *room, const char *folder)
{
    room->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    room->held = room->fd >= 0;
    if (room->held && fallocate(room->fd, 0, 0, SPARE_SIZE) != 0)
        nidsd_spare_room_release(room);
}

void nidsd_spare_room_release(struct nidsd_spare_room *room)
{
    if (room->held)
        close(room->fd);
    room->held = false;
}
