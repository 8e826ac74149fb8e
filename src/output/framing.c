#include "output/framing.h"

const struct nidsd_framing nidsd_framing_lines = { .record_end = "\n" };

static size_t first_length(const struct nidsd_framing *framing, struct nidsd_slice records)
{
    if (framing->record_length)
        return framing->record_length(records);
    size_t length = strlen(framing->record_end);
    const uint8_t *end = memmem(records.data, records.length, framing->record_end, length);
    return end ? (size_t)(end - records.data) + length : records.length;
}

struct nidsd_slice nidsd_parcel_first(const struct nidsd_parcel *parcel)
{
    return nidsd_slice_first(parcel->records, first_length(parcel->framing, parcel->records));
}

size_t nidsd_parcel_fit(const struct nidsd_parcel *parcel, uint64_t most)
{
    if (parcel->records.length <= most)
        return parcel->records.length;
    size_t fit = 0;
    for (;;) {
        size_t end = fit + first_length(parcel->framing, nidsd_slice_after(parcel->records, fit));
        if (end > most)
            return fit;
        fit = end;
    }
}

uint64_t nidsd_parcel_take(struct nidsd_parcel *parcel, size_t length)
{
    uint64_t count = parcel->count;
    if (length < parcel->records.length) {
        count = 0;
        for (size_t end = 0; end < length && count < parcel->count; count++)
            end += first_length(parcel->framing, nidsd_slice_after(parcel->records, end));
    }
    parcel->records = nidsd_slice_after(parcel->records, length);
    parcel->count -= count;
    return count;
}
