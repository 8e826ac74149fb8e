/* libcrypto's HKDF and HMAC call malloc, so the keys are derived with its plain SHA-256. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "proto/quic/protection.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>

enum {
    NONCE_SIZE = 12,
    KEY_SIZE = 16,
    TAG_SIZE = 16,
    SAMPLE_SIZE = 16,
    LONGEST_NUMBER = 4,
    LABEL_ROOM = 32,
};

struct nidsd_quic_ciphers {
    EVP_CIPHER_CTX *header;
    EVP_CIPHER_CTX *payload;
};

/* HMAC's two digests after the block with the key, which all messages under one key share. */
struct hmac_key {
    SHA256_CTX inner;
    SHA256_CTX outer;
};

struct keys {
    uint8_t header[SHA256_DIGEST_LENGTH];
    uint8_t payload[SHA256_DIGEST_LENGTH];
    uint8_t nonce[SHA256_DIGEST_LENGTH];
};

static EVP_CIPHER_CTX *context_for(const char *name, bool encrypts)
{
    /* Asked for first, as a fetch would crash if OpenSSL lacked the memory to set it up. */
    EVP_CIPHER *cipher =
        OSSL_LIB_CTX_get0_global_default() ? EVP_CIPHER_fetch(NULL, name, NULL) : NULL;
    EVP_CIPHER_CTX *context = cipher ? EVP_CIPHER_CTX_new() : NULL;
    if (context && !EVP_CipherInit_ex2(context, cipher, NULL, NULL, encrypts, NULL)) {
        EVP_CIPHER_CTX_free(context);
        context = NULL;
    }
    EVP_CIPHER_free(cipher);
    return context;
}

struct nidsd_quic_ciphers *nidsd_quic_ciphers_new(void)
{
    struct nidsd_quic_ciphers *ciphers = malloc(sizeof(*ciphers));
    if (!ciphers)
        return NULL;
    ciphers->header = context_for("AES-128-ECB", true);
    ciphers->payload = context_for("AES-128-GCM", false);
    if (ciphers->header && ciphers->payload)
        return ciphers;
    nidsd_quic_ciphers_free(ciphers);
    return NULL;
}

void nidsd_quic_ciphers_free(struct nidsd_quic_ciphers *ciphers)
{
    if (!ciphers)
        return;
    EVP_CIPHER_CTX_free(ciphers->header);
    EVP_CIPHER_CTX_free(ciphers->payload);
    free(ciphers);
}

static void start_with_key(SHA256_CTX *digest, const uint8_t *key, size_t length, uint8_t pad)
{
    uint8_t block[SHA256_CBLOCK];
    memset(block, pad, sizeof(block));
    for (size_t i = 0; i < length; i++)
        block[i] ^= key[i];
    SHA256_Init(digest);
    SHA256_Update(digest, block, sizeof(block));
}

static void hmac_set_key(struct hmac_key *hmac, const uint8_t *key, size_t length)
{
    start_with_key(&hmac->inner, key, length, 0x36);
    start_with_key(&hmac->outer, key, length, 0x5c);
}

static void hmac_of(const struct hmac_key *hmac, struct nidsd_slice message,
                    uint8_t out[SHA256_DIGEST_LENGTH])
{
    SHA256_CTX digest = hmac->inner;
    SHA256_Update(&digest, message.data, message.length);
    SHA256_Final(out, &digest);
    digest = hmac->outer;
    SHA256_Update(&digest, out, SHA256_DIGEST_LENGTH);
    SHA256_Final(out, &digest);
}

/* HKDF-Expand-Label with no context, for one block. The first "length" bytes are the result. */
static void expand(const struct hmac_key *secret, const char *label, uint8_t length,
                   uint8_t out[SHA256_DIGEST_LENGTH])
{
    struct nidsd_slice text = nidsd_slice_text(label);
    uint8_t info[LABEL_ROOM] = { 0, length, text.length };
    uint8_t *end = mempcpy(info + 3, text.data, text.length);
    *end++ = 0;
    *end++ = 1;
    hmac_of(secret, nidsd_slice_of(info, end - info), out);
}

static void derive(struct keys *keys, const struct nidsd_quic_family *family,
                   const struct nidsd_quic_opening *opening)
{
    struct hmac_key hmac;
    uint8_t secret[SHA256_DIGEST_LENGTH];
    hmac_set_key(&hmac, (const uint8_t *)family->salt, NIDSD_QUIC_SALT_SIZE);
    hmac_of(&hmac, opening->id, secret);
    hmac_set_key(&hmac, secret, sizeof(secret));
    expand(&hmac, opening->from_server ? "tls13 server in" : "tls13 client in", sizeof(secret),
           secret);
    hmac_set_key(&hmac, secret, sizeof(secret));
    bool second = family->traits & NIDSD_QUIC_LIKE_VERSION_2;
    expand(&hmac, second ? "tls13 quicv2 hp" : "tls13 quic hp", KEY_SIZE, keys->header);
    expand(&hmac, second ? "tls13 quicv2 key" : "tls13 quic key", KEY_SIZE, keys->payload);
    expand(&hmac, second ? "tls13 quicv2 iv" : "tls13 quic iv", NONCE_SIZE, keys->nonce);
}

/* The packet number with these low bytes that is nearest to the expected one. */
static uint64_t widen(uint64_t low, size_t length, uint64_t expected)
{
    uint64_t window = 1ULL << (8 * length);
    uint64_t number = (expected & ~(window - 1)) | low;
    if (number + window / 2 <= expected)
        return number + window;
    return number > expected + window / 2 && number >= window ? number - window : number;
}

/* Copies the header to the room without its mask. Returns its length, or 0 on failure. */
static size_t unmask(EVP_CIPHER_CTX *context, const struct keys *keys,
                     const struct nidsd_quic_packet *packet, struct nidsd_quic_opening *opening,
                     uint64_t *number)
{
    size_t sample_at = packet->number_at + LONGEST_NUMBER;
    struct nidsd_slice sample = nidsd_slice_after(packet->bytes, sample_at);
    uint8_t mask[2 * SAMPLE_SIZE];
    int written;
    if (sample.length < SAMPLE_SIZE ||
        !EVP_EncryptInit_ex2(context, NULL, keys->header, NULL, NULL) ||
        !EVP_EncryptUpdate(context, mask, &written, sample.data, SAMPLE_SIZE))
        return 0;
    uint8_t *header = memcpy(opening->room, packet->bytes.data, sample_at);
    header[0] ^= mask[0] & 0x0f;
    size_t length = (header[0] & 3) + 1;
    uint64_t low = 0;
    for (size_t i = 0; i < length; i++) {
        header[packet->number_at + i] ^= mask[1 + i];
        low = low << 8 | header[packet->number_at + i];
    }
    *number = widen(low, length, opening->next_number);
    return packet->number_at + length;
}

bool nidsd_quic_open(struct nidsd_quic_ciphers *ciphers, const struct nidsd_quic_packet *packet,
                     struct nidsd_quic_opening *opening)
{
    struct keys keys;
    uint64_t number;
    derive(&keys, packet->family, opening);
    size_t header_length = unmask(ciphers->header, &keys, packet, opening, &number);
    if (header_length == 0)
        return false;
    for (size_t i = 0; i < sizeof(number); i++)
        keys.nonce[NONCE_SIZE - 1 - i] ^= number >> (8 * i);

    /* The sample was there, so the tag is too. */
    struct nidsd_slice sealed = nidsd_slice_after(packet->bytes, header_length);
    size_t length = sealed.length - TAG_SIZE;
    uint8_t tag[TAG_SIZE];
    memcpy(tag, sealed.data + length, sizeof(tag));
    EVP_CIPHER_CTX *context = ciphers->payload;
    uint8_t *frames = opening->room + header_length;
    int written;
    if (!EVP_DecryptInit_ex2(context, NULL, keys.payload, keys.nonce, NULL) ||
        !EVP_DecryptUpdate(context, NULL, &written, opening->room, (int)header_length) ||
        !EVP_DecryptUpdate(context, frames, &written, sealed.data, (int)length) ||
        !EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, sizeof(tag), tag) ||
        !EVP_DecryptFinal_ex(context, frames + length, &written))
        return false;
    opening->frames = nidsd_slice_of(frames, length);
    opening->next_number = nidsd_max(opening->next_number, number + 1);
    return true;
}
