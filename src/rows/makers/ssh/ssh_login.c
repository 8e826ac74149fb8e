#include "rows/makers/ssh/ssh_login.h"

#include "flow/flow.h"

/* The lengths of messages before they are wrapped. */
enum {
    SUCCESS = 1,
    SERVICE = 17,       /* the request for "ssh-userauth", and its acceptance */
    SHORT_REFUSAL = 14, /* one that names only "password" */
    USUAL_REFUSAL = 40,
    LONG_REFUSAL = 80,
    LONG_QUESTION = 39, /* the method "none", for a user of eight letters */
    SHORT_KEY_OK = 71,  /* for an Ed25519 key */
    SHORT_SIGNATURE = 64,
};

enum {
    LENGTH_SIZE = 4,
    LEAST_PADDING = 5, /* with the byte that counts it */
    AEAD_TAG = 16,
    MOST_OTHER_ANSWERS = 8, /* beyond one for each attempt, as a prompt is */
    LONGEST_TURN = 32 << 10,
};

static bool contains(struct nidsd_slice text, const char *word)
{
    return text.length && memmem(text.data, text.length, word, strlen(word));
}

static uint8_t tag_of(struct nidsd_slice mac)
{
    static const struct {
        const char *word;
        uint8_t size;
    } tags[] = {
        { "-96", 12 },  { "umac-64", 8 }, { "umac-128", 16 }, { "md5", 16 },
        { "sha1", 20 }, { "160", 20 },    { "256", 32 },      { "512", 64 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(tags); i++) {
        if (contains(mac, tags[i].word))
            return tags[i].size;
    }
    return 0;
}

bool nidsd_ssh_framing_of(struct nidsd_slice cipher, struct nidsd_slice mac,
                          struct nidsd_slice compression, struct nidsd_ssh_framing *framing)
{
    bool has_long_blocks = contains(cipher, "128-") || contains(cipher, "192-") ||
                           contains(cipher, "256-") || contains(cipher, "twofish") ||
                           contains(cipher, "rijndael");
    *framing = (struct nidsd_ssh_framing){ has_long_blocks ? 16 : 8, AEAD_TAG, true };
    if (nidsd_slice_starts(cipher, "cast128-"))
        framing->block = 8;
    if (!contains(cipher, "-gcm") && !contains(cipher, "poly1305")) {
        framing->tag = tag_of(mac);
        framing->length_is_apart = contains(mac, "-etm");
    }
    /* The second starts only after the login. */
    bool is_plain =
        nidsd_slice_is(compression, "none") || nidsd_slice_is(compression, "zlib@openssh.com");
    return cipher.length && framing->tag && is_plain;
}

bool nidsd_ssh_client_asks_first(struct nidsd_slice software)
{
    return nidsd_slice_starts(software, "OpenSSH") || nidsd_slice_starts(software, "PuTTY") ||
           nidsd_slice_starts(software, "dropbear") || nidsd_slice_is(software, "Go");
}

static uint32_t wrapped(const struct nidsd_ssh_framing *framing, uint32_t length)
{
    uint32_t apart = framing->length_is_apart ? LENGTH_SIZE : 0;
    uint32_t blocks =
        (LENGTH_SIZE - apart + length + LEAST_PADDING + framing->block - 1) / framing->block;
    return apart + blocks * framing->block + framing->tag;
}

static uint32_t from_client(const struct nidsd_ssh_login *login, uint32_t length)
{
    return wrapped(&login->framings[NIDSD_TO_SERVER], length);
}

static uint32_t from_server(const struct nidsd_ssh_login *login, uint32_t length)
{
    return wrapped(&login->framings[NIDSD_TO_CLIENT], length);
}

static bool may_be_refusal(const struct nidsd_ssh_login *login, uint32_t size, uint32_t longest)
{
    return size >= from_server(login, SHORT_REFUSAL) && size <= from_server(login, longest);
}

static void count_attempt(struct nidsd_ssh_login *login)
{
    login->attempts += !login->is_counted;
    login->is_counted = true;
}

void nidsd_ssh_login_request(struct nidsd_ssh_login *login, uint32_t size)
{
    if (login->answer_size) {
        login->turn++;
        login->request_size = login->answer_size = 0;
        login->is_counted = false;
    }
    login->request_size = nidsd_min(login->request_size + size, LONGEST_TURN);
}

/* Returns whether that has dealt with the segment. */
static bool await_service(struct nidsd_ssh_login *login, uint32_t size)
{
    uint32_t acceptance = from_server(login, SERVICE);
    if (size == acceptance) {
        login->stage = NIDSD_SSH_LOGIN_FIRST;
        login->request_size = 0;
        return true;
    }
    /* A client that did not wait for it may get both answers at once. */
    if (size > acceptance && may_be_refusal(login, size - acceptance, USUAL_REFUSAL)) {
        login->stage = NIDSD_SSH_LOGIN_TRYING;
        login->first_turn = login->turn;
        login->refusal_size = size - acceptance;
        return true;
    }
    if (login->turn == 0) /* EXT_INFO, perhaps with the acceptance */
        return true;
    login->stage = NIDSD_SSH_LOGIN_FIRST;
    return false;
}

/* Most clients start by asking for the methods, and the refusal that lists them is no attempt's. */
static void take_first_answer(struct nidsd_ssh_login *login, uint32_t size)
{
    bool is_question =
        login->asks_first || login->request_size <= from_client(login, LONG_QUESTION);
    if (!is_question)
        count_attempt(login);
    if (may_be_refusal(login, size, is_question ? LONG_REFUSAL : USUAL_REFUSAL))
        login->refusal_size = size;
}

/* A banner, or OpenSSH's second EXT_INFO, shares a segment with the first refusal and hides it. */
static void take_later_answer(struct nidsd_ssh_login *login, uint32_t size)
{
    if (!login->refusal_size && may_be_refusal(login, size, LONG_REFUSAL)) {
        if (size < from_server(login, SHORT_KEY_OK))
            login->refusal_size = size;
        else
            login->offer_size = login->request_size;
        count_attempt(login);
    } else if (size == login->refusal_size) {
        count_attempt(login);
    } else if (login->answer_size == size && size != from_server(login, SERVICE)) {
        login->other_answers++;
    }
}

/* A key that was accepted is sent again, with a signature. */
static void review_offer(struct nidsd_ssh_login *login)
{
    if (!login->offer_size || login->is_counted)
        return;
    login->attempts -= login->request_size >= login->offer_size + SHORT_SIGNATURE;
    login->offer_size = 0;
}

void nidsd_ssh_login_answer(struct nidsd_ssh_login *login, uint32_t size)
{
    login->answer_size += size;
    if (login->stage == NIDSD_SSH_LOGIN_SERVICE && await_service(login, size))
        return;
    review_offer(login);
    if (size == from_server(login, SUCCESS)) {
        count_attempt(login);
        login->stage = NIDSD_SSH_LOGIN_SUCCEEDED;
        return;
    }
    /* Some clients ask for the service before each attempt. */
    if (size == from_server(login, SERVICE) && login->request_size == from_client(login, SERVICE))
        return;
    if (login->stage == NIDSD_SSH_LOGIN_FIRST) {
        login->stage = NIDSD_SSH_LOGIN_TRYING;
        login->first_turn = login->turn;
    }
    if (login->turn == login->first_turn)
        take_first_answer(login, size);
    else
        take_later_answer(login, size);
    if (login->answer_size > LONGEST_TURN ||
        login->other_answers > login->attempts + MOST_OTHER_ANSWERS)
        login->stage = NIDSD_SSH_LOGIN_UNREADABLE;
}
