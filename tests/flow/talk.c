#include "tests/flow/talk.h"

#include <arpa/inet.h>

void talk_aside(struct engine_rig *rig, struct aside aside)
{
    const uint32_t option[] = { htonl(0x0101080a), htonl(aside.timestamp), 0 };
    struct engine_rig_segment segment = {
        .direction = aside.from,
        .flags = aside.flags,
        .seq = rig->ends[aside.from].seq + aside.seq,
        .ack = aside.flags & ACK ? rig->ends[!aside.from].seq + aside.ack : 0,
        .urgent = aside.urgent,
        .bad_checksum = aside.bad_checksum,
        .options = nidsd_slice_of(option, aside.timestamp ? sizeof(option) : 0),
        .payload = nidsd_slice_text(aside.text ? aside.text : ""),
    };
    engine_rig_segment(rig, segment);
}

void talk(struct engine_rig *rig, enum nidsd_direction from, uint8_t flags, const char *text)
{
    engine_rig_tcp(rig, from, flags, nidsd_slice_text(text));
}

void talk_acknowledge(struct engine_rig *rig, enum nidsd_direction sender, uint32_t count)
{
    rig->ends[sender].seq += count;
    talk(rig, !sender, ACK, "");
}
