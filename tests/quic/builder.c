#include "tests/quic/builder.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VERSION_2 = 0x6b3343cf,
    Q050 = 0x51303530,
    PADDING = 4,
    TAG_SIZE = 16,
};

void quic_put(struct quic_bytes *bytes, struct nidsd_slice more)
{
    if (more.length > sizeof(bytes->data) - bytes->length)
        abort();
    memcpy(bytes->data + bytes->length, nidsd_slice_chars(more), more.length);
    bytes->length += more.length;
}

void quic_put_number(struct quic_bytes *bytes, uint64_t number, size_t size)
{
    while (size--)
        quic_put(bytes, nidsd_slice_of(&(uint8_t){ number >> (8 * size) }, 1));
}

void quic_put_crypto(struct quic_bytes *frames, uint32_t offset, struct nidsd_slice piece)
{
    quic_put_number(frames, 6, 1);
    quic_put_number(frames, 0x80000000U | offset, 4);
    quic_put_number(frames, 0x4000 | piece.length, 2);
    quic_put(frames, piece);
}

static const char *salt_of(uint32_t version)
{
    if (version == 1)
        return "38762cf7f55934b34d179ae6a4c80cadccbb7f0a";
    if (version == VERSION_2)
        return "0dede3def700a6db819381be6e269dcbf9bd2ed9";
    if (version == Q050)
        return "504574efd066fe2f9d945cfcdbd3a7f0d3b56b45";
    return "afbfec289993d24c9e9786f19c6111e04390a899";
}

static void expand(const uint8_t secret[32], const char *family, const char *name, int length,
                   uint8_t out[32])
{
    char info[64] = { 0, (char)length };
    int size = snprintf(info + 3, sizeof(info) - 3, "tls13 %s %s", family, name);
    info[2] = (char)size;
    info[size + 4] = 1;
    HMAC(EVP_sha256(), secret, 32, (uint8_t *)info, size + 5, out, NULL);
}

static void derive(struct quic_initial initial, const char *name, int length, uint8_t out[32])
{
    uint8_t salt[20], first[32], secret[32];
    const char *hex = salt_of(initial.version);
    for (size_t i = 0; i < sizeof(salt); i++)
        salt[i] = 16 * nidsd_hex_value(hex[2 * i]) + nidsd_hex_value(hex[2 * i + 1]);
    HMAC(EVP_sha256(), salt, sizeof(salt), (const uint8_t *)initial.key_id, strlen(initial.key_id),
         first, NULL);
    expand(first, initial.from_server ? "server" : "client", "in", 32, secret);
    expand(secret, initial.version == VERSION_2 ? "quicv2" : "quic", name, length, out);
}

void quic_initial_key(struct quic_initial initial, uint8_t key[32])
{
    derive(initial, "key", 16, key);
}

static void protect(struct quic_initial initial, uint8_t *header, int header_length, int length)
{
    uint8_t key[32], nonce[32], mask[32];
    uint8_t *payload = header + header_length;
    quic_initial_key(initial, key);
    derive(initial, "iv", 12, nonce);
    for (size_t i = 0; i < sizeof(initial.number); i++)
        nonce[11 - i] ^= initial.number >> (8 * i);
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int written;
    EVP_EncryptInit(context, EVP_aes_128_gcm(), key, nonce);
    EVP_EncryptUpdate(context, NULL, &written, header, header_length);
    EVP_EncryptUpdate(context, payload, &written, payload, length);
    EVP_EncryptFinal_ex(context, payload + length, &written);
    EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, payload + length);

    derive(initial, "hp", 16, key);
    EVP_EncryptInit(context, EVP_aes_128_ecb(), key, NULL);
    EVP_EncryptUpdate(context, mask, &written, payload + 3, 16);
    EVP_CIPHER_CTX_free(context);
    header[0] ^= mask[0] & 0x0f;
    header[header_length - 1] ^= mask[1];
}

void quic_put_initial(struct quic_bytes *datagram, struct quic_initial initial,
                      struct nidsd_slice frames)
{
    static const uint8_t zeros[PADDING + TAG_SIZE];
    const char *destination = initial.destination ? initial.destination : initial.key_id;
    size_t start = datagram->length;
    quic_put_number(datagram, initial.version == VERSION_2 ? 0xd0 : 0xc0, 1);
    quic_put_number(datagram, initial.version, 4);
    quic_put_number(datagram, strlen(destination), 1);
    quic_put(datagram, nidsd_slice_text(destination));
    quic_put(datagram, nidsd_slice_text("\3src\5token"));
    quic_put_number(datagram, 0x4000 | (1 + frames.length + sizeof(zeros)), 2);
    quic_put_number(datagram, initial.number, 1);
    size_t header_length = datagram->length - start;
    quic_put(datagram, frames);
    quic_put(datagram, nidsd_slice_of(zeros, sizeof(zeros)));
    protect(initial, datagram->data + start, (int)header_length, (int)frames.length + PADDING);
}
