/*
 * Saves what the tests give to a parser, in the form that its harness reads, if NIDSD_FUZZ_SEEDS
 * names a folder. A build with the harnesses has the linker put these wrappers before the functions
 * that meson.build lists, so neither the product nor a test knows of them.
 */
#pragma once

#include "tests/fuzz/forms.h"

/* Declares wrap_NAME, which gets the calls of NAME, and real_NAME, to which it passes them. */
#define SEED_WRAP(name) \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name); \
    __typeof__(name) real_##name __asm__("__real_" #name)

enum {
    SEED_SIZE = 8192
};

/* What does not fit is cut off. No memory is taken, since some tests make that fail. */
struct seed {
    size_t length;
    uint8_t bytes[SEED_SIZE];
};

bool seeds_are_wanted(void);
/* Around the use of whatever a wrapper keeps between calls. False, and no lock, if unwanted. */
bool seeds_lock(void);
void seeds_unlock(void);

void seed_add(struct seed *seed, struct nidsd_slice bytes);
void seed_add_text(struct seed *seed, const char *text);
/* With the most significant byte first. */
void seed_add_number(struct seed *seed, uint64_t number, size_t size);
/* A step of a conversation, or a frame. */
void seed_add_piece(struct seed *seed, uint8_t control, struct nidsd_slice bytes);

static inline struct nidsd_slice seed_slice(const struct seed *seed)
{
    return nidsd_slice_of(seed->bytes, seed->length);
}

/* The file is named by its content, so equal seeds are one. */
void seed_save(const char *harness, struct nidsd_slice bytes);
/* Of all seeds with this key, the first stays. */
void seed_save_as(const char *harness, uint64_t key, struct nidsd_slice bytes);
/* If it is a regular file that fits. */
void seed_save_file(const char *harness, const char *path);

/* Spreads seeds over the profiles of settings, as a choice of enum fuzz_choice. */
uint8_t seed_profile(struct nidsd_slice bytes);
/* The harness for a protocol's parser, or NULL. */
const char *seed_harness_of(const char *protocol);

/* rules.c: a worker of the latest rules saw these frames. With the lock held. */
void seed_rules_saw(struct nidsd_slice frames);
/* The same for a file that they read. */
void seed_rules_read(struct nidsd_slice bytes);
