#include "proto/tls/fingerprint.h"

#include "base/hex.h"
#include "base/vector.h"

enum {
    JA3_ROOM_PER_BYTE = 4, /* "255-" */
    JA3_FIXED_ROOM = 16,
    JA4_ITEM_ROOM = 5, /* "c02f," */
    JA4_DIGEST_SIZE = 6,
    JA4_HIGHEST_COUNT = 99,
    SHORT_LIST = 64,
};

typedef bool list_reader(struct nidsd_cursor *list, uint16_t *number);

static char *put_decimal(char *out, unsigned number)
{
    size_t length = 1 + (number > 9) + (number > 99) + (number > 999) + (number > 9999);
    for (size_t at = length; at--; number /= 10)
        out[at] = (char)('0' + number % 10);
    return out + length;
}

static bool next_byte(struct nidsd_cursor *list, uint16_t *number)
{
    *number = nidsd_cursor_u8(list);
    return !list->failed;
}

static inline char *put_ja3_list(char *out, struct nidsd_slice list, list_reader *next)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(list);
    *out++ = ',';
    const char *start = out;
    for (uint16_t number; next(&cursor, &number);) {
        if (out != start)
            *out++ = '-';
        out = put_decimal(out, number);
    }
    return out;
}

static inline bool write_ja3(const struct nidsd_tls_hello *hello, list_reader *next_number,
                             list_reader *next_extension, struct nidsd_arena *arena,
                             struct nidsd_slice *text)
{
    size_t bytes = hello->ciphers.length + hello->extensions.length;
    char *start = nidsd_arena_take(arena, JA3_FIXED_ROOM + JA3_ROOM_PER_BYTE * bytes);
    if (!start)
        return false;
    char *out = put_decimal(start, hello->legacy_version);
    out = put_ja3_list(out, hello->ciphers, next_number);
    out = put_ja3_list(out, hello->extensions, next_extension);
    if (!hello->from_server) {
        out = put_ja3_list(out, hello->groups, next_number);
        out = put_ja3_list(out, hello->point_formats, next_byte);
    }
    *text = nidsd_slice_of(start, out - start);
    return true;
}

bool nidsd_ja3_string(const struct nidsd_tls_hello *hello, struct nidsd_arena *arena,
                      struct nidsd_slice *text)
{
    return write_ja3(hello, nidsd_tls_next_number, nidsd_tls_next_extension, arena, text);
}

static bool next_any_number(struct nidsd_cursor *list, uint16_t *number)
{
    *number = nidsd_cursor_be16(list);
    return !list->failed;
}

static bool next_any_extension(struct nidsd_cursor *list, uint16_t *type)
{
    *type = nidsd_tls_fold_grease(nidsd_cursor_be16(list));
    nidsd_cursor_skip(list, nidsd_cursor_be16(list));
    return !list->failed;
}

bool nidsd_ja3_greased_string(const struct nidsd_tls_hello *hello, struct nidsd_arena *arena,
                              struct nidsd_slice *text)
{
    return write_ja3(hello, next_any_number, next_any_extension, arena, text);
}

void nidsd_ja3_hash(struct nidsd_slice string, char hash[NIDSD_JA3_HASH_LENGTH])
{
    uint8_t digest[NIDSD_MD5_SIZE];
    nidsd_digest(NIDSD_MD5, string, digest);
    nidsd_hex_encode(hash, nidsd_slice_of(digest, sizeof(digest)), NIDSD_HEX_PLAIN);
}

struct numbers {
    uint16_t *items;
    size_t count;
};

static bool gather(struct numbers *numbers, struct nidsd_slice list, list_reader *next,
                   struct nidsd_arena *arena)
{
    *numbers = (struct numbers){ nidsd_arena_take(arena, list.length + 1), 0 };
    struct nidsd_cursor cursor = nidsd_cursor_of(list);
    for (uint16_t number; numbers->items && next(&cursor, &number);)
        numbers->items[numbers->count++] = number;
    return numbers->items != NULL;
}

static int compare_numbers(const void *a, const void *b)
{
    return NIDSD_COMPARE(*(const uint16_t *)a, *(const uint16_t *)b);
}

static void sort(struct numbers *numbers)
{
    uint16_t *items = numbers->items;
    if (numbers->count > SHORT_LIST) {
        nidsd_sort(items, numbers->count, sizeof(*items), compare_numbers);
        return;
    }
    for (size_t i = 1; i < numbers->count; i++) {
        uint16_t item = items[i];
        size_t at = i;
        for (; at && items[at - 1] > item; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* Leaves out the two that the first part of JA4 stands for. Returns whether a server was named. */
static bool drop_named_extensions(struct numbers *extensions)
{
    bool named = false;
    size_t kept = 0;
    for (size_t i = 0; i < extensions->count; i++) {
        uint16_t type = extensions->items[i];
        named |= type == NIDSD_TLS_SERVER_NAME;
        if (type != NIDSD_TLS_SERVER_NAME && type != NIDSD_TLS_ALPN)
            extensions->items[kept++] = type;
    }
    extensions->count = kept;
    return named;
}

static char *put_ja4_list(char *out, const struct numbers *numbers)
{
    for (size_t i = 0; i < numbers->count; i++) {
        uint8_t bytes[] = { numbers->items[i] >> 8, numbers->items[i] & 0xff };
        if (i)
            *out++ = ',';
        out += nidsd_hex_encode(out, nidsd_slice_of(bytes, sizeof(bytes)), NIDSD_HEX_PLAIN);
    }
    return out;
}

/* Writes "_" and the start of the digest of one list, or of two. */
static bool put_ja4_digest(char *out, const struct numbers *first, const struct numbers *second,
                           struct nidsd_arena *arena)
{
    size_t count = first->count + (second ? second->count : 0);
    char *text = nidsd_arena_take(arena, JA4_ITEM_ROOM * count + 1);
    if (!text)
        return false;
    char *end = put_ja4_list(text, first);
    if (second) {
        *end++ = '_';
        end = put_ja4_list(end, second);
    }
    uint8_t digest[NIDSD_SHA256_SIZE];
    nidsd_digest(NIDSD_SHA256, nidsd_slice_of(text, end - text), digest);
    *out++ = '_';
    nidsd_hex_encode(out, nidsd_slice_of(digest, JA4_DIGEST_SIZE), NIDSD_HEX_PLAIN);
    return true;
}

static void put_ja4_version(char out[2], const struct nidsd_tls_hello *hello)
{
    static const char names[][2] = { "s3", "10", "11", "12", "13" };
    unsigned version = nidsd_max(hello->legacy_version, hello->supported_version);
    bool released = version >= NIDSD_SSL_3 && version <= NIDSD_TLS_1_3;
    memcpy(out, released ? names[version - NIDSD_SSL_3] : "00", sizeof(names[0]));
}

static void put_ja4_count(char out[2], size_t count)
{
    count = nidsd_min(count, JA4_HIGHEST_COUNT);
    out[0] = (char)('0' + count / 10);
    out[1] = (char)('0' + count % 10);
}

static bool is_alphanumeric(uint8_t byte)
{
    return nidsd_is_letter(byte) || nidsd_is_digit(byte);
}

/* The first and the last character of the first protocol, or of its hexadecimal form. */
static void put_ja4_protocol(char out[2], const struct nidsd_tls_hello *hello)
{
    struct nidsd_cursor list = nidsd_cursor_of(hello->protocols);
    struct nidsd_slice protocol;
    out[0] = out[1] = '0';
    if (!nidsd_tls_next_protocol(&list, &protocol))
        return;
    uint8_t first = protocol.data[0];
    uint8_t last = protocol.data[protocol.length - 1];
    if (protocol.length == 2 && nidsd_tls_is_grease(first << 8 | last))
        return;
    if (is_alphanumeric(first) && is_alphanumeric(last)) {
        out[0] = (char)first;
        out[1] = (char)last;
    } else {
        uint8_t ends = (first & 0xf0) | (last & 0x0f);
        nidsd_hex_encode(out, nidsd_slice_of(&ends, 1), NIDSD_HEX_PLAIN);
    }
}

/* As in "t13d1516h2_8daaf6152771_e5627efa2ab1". */
bool nidsd_ja4(const struct nidsd_tls_hello *hello, char transport, struct nidsd_arena *arena,
               char hash[NIDSD_JA4_LENGTH])
{
    struct numbers ciphers, extensions, algorithms;
    if (!gather(&ciphers, hello->ciphers, nidsd_tls_next_number, arena) ||
        !gather(&extensions, hello->extensions, nidsd_tls_next_extension, arena) ||
        !gather(&algorithms, hello->signature_algorithms, nidsd_tls_next_number, arena))
        return false;
    hash[0] = transport;
    put_ja4_version(hash + 1, hello);
    put_ja4_count(hash + 4, ciphers.count);
    put_ja4_count(hash + 6, extensions.count);
    put_ja4_protocol(hash + 8, hello);
    hash[3] = drop_named_extensions(&extensions) ? 'd' : 'i';
    sort(&ciphers);
    sort(&extensions);
    return put_ja4_digest(hash + 10, &ciphers, NULL, arena) &&
           put_ja4_digest(hash + 23, &extensions, &algorithms, arena);
}
