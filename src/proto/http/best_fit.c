/* Windows code page 1252 has no room for most characters, and maps some to ASCII look-alikes. */
#include "proto/http/uri.h"

struct run {
    uint16_t first;
    const char *bytes; /* for that character and those after it */
};

static const struct run runs[] = {
    { 0x0100, "AaAaAaCcCcCcCcDd?dEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi??JjKk?LlLlLl?" },
    { 0x0140, "?LlNnNnNn???OoOoOo??RrRrRrSsSsSs??TtTtTtUuUuUuUuUuUuWwYy?Z?Zz???" },
    { 0x0180, "b" },
    { 0x0197, "I??l????OOo" },
    { 0x01ab, "t??TUu?????z" },
    { 0x01c0, "|?\?!" },
    { 0x01cd, "AaIiOoUuUuUuUuUu?Aa????GgGgKkOoOo??j" },
    { 0x0261, "g" },
    { 0x02b9, "'\"?'" },
    { 0x02c4, "^??\?'??`?_" },
    { 0x0300, "`?^~" },
    { 0x030e, "\"" },
    { 0x0331, "__" },
    { 0x037e, ";" },
    { 0x0393, "G????T" },
    { 0x03a3, "S??F??O" },
    { 0x03b1, "a??de" },
    { 0x03c0, "p??st?f" },
    { 0x04bb, "h" },
    { 0x0589, ":" },
    { 0x066a, "%" },
    { 0x2000, "       " },
    { 0x2010, "--????\?=" },
    { 0x2032, "'??`" },
    { 0x2044, "/" },
    { 0x2074, "45678??????n0123456789" },
    { 0x20a7, "P" },
    { 0x2102, "C????E??gHHHh?IILl?N??PPQRRR??????Z???Z?K?BCeeEF?Mo" },
    { 0x2212, "-?\?/\\*??v???8????|?????n" },
    { 0x2236, ":?????~" },
    { 0x2261, "=?\?==" },
    { 0x2303, "^" },
    { 0x2320, "()" },
    { 0x2329, "<>" },
    { 0x2500, "-" },
    { 0x250c, "+???+???+???+???+" },
    { 0x252c, "-" },
    { 0x2534, "-" },
    { 0x253c, "+" },
    { 0x2550, "-?++++++++++++?????\?------+++" },
    { 0x2584, "_" },
    { 0x2758, "|" },
    { 0x3000, " " },
    { 0x3008, "<>" },
    { 0x301a, "[]" },
    { 0xff01, "!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`" },
    { 0xff41, "abcdefghijklmnopqrstuvwxyz{|}~" },
};

uint8_t nidsd_http_best_fit(uint32_t character)
{
    if (character <= UINT8_MAX)
        return character;
    size_t index = NIDSD_COUNT_OF(runs) - 1;
    while (runs[index].first > character)
        index--;
    size_t position = character - runs[index].first;
    return position < strlen(runs[index].bytes) ? runs[index].bytes[position] : '?';
}
