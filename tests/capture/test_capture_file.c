/* Each test runs in an empty folder, and compares a transcript of what reading a source gave. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "capture/capture.h"
#include "tests/capture/sample.h"
#include "tests/support/test.h"

#define MICROSECONDS 0xa1b2c3d4
#define NANOSECONDS 0xa1b23c4d
#define KUZNETZOV 0xa1b2cd34
#define TWO_FRAMES "#1 link 1 at 1000002000 one+10\n#2 link 1 at 3000004000 two+10\n"

struct fixture {
    char folder[32];
    struct sample plain;
    struct sample packed;
    char transcript[1024];
    uint64_t frames;
    uint64_t digest; /* of all frames' bytes */
    struct nidsd_capture_progress progress;
};

static int enter_folder(void **state)
{
    struct fixture *fixture = calloc(1, sizeof(*fixture));
    if (!fixture)
        return -1;
    *state = fixture;
    snprintf(fixture->folder, sizeof(fixture->folder), "/tmp/nidsd-capture-XXXXXX");
    return mkdtemp(fixture->folder) ? chdir(fixture->folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static int leave_folder(void **state)
{
    struct fixture *fixture = *state;
    int result = chdir("/") || nftw(fixture->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    sample_release(&fixture->plain);
    sample_release(&fixture->packed);
    free(fixture);
    return result;
}

__attribute__((format(printf, 2, 3))) static void note(struct fixture *fixture, const char *format,
                                                       ...)
{
    size_t used = strlen(fixture->transcript);
    va_list args;
    va_start(args, format);
    vsnprintf(fixture->transcript + used, sizeof(fixture->transcript) - used, format, args);
    va_end(args);
}

static void note_warning(void *user, const char *message)
{
    note(user, "warning: %s\n", message);
}

static struct nidsd_capture *open_source(struct fixture *fixture, const char *source)
{
    fixture->transcript[0] = '\0';
    fixture->frames = fixture->digest = 0;
    struct nidsd_error err;
    struct nidsd_capture_config config = { source, note_warning, fixture };
    struct nidsd_capture *capture = nidsd_capture_file.open(&config, &err);
    if (!capture)
        note(fixture, "refused: %s\n", err.text);
    return capture;
}

/* Reads until no frame comes, and returns why. */
static enum nidsd_capture_status drain(struct fixture *fixture, struct nidsd_capture *capture)
{
    struct nidsd_frame frames[3];
    struct nidsd_error err;
    size_t count;
    enum nidsd_capture_status status;
    while ((status = capture->ops->receive(capture, frames, NIDSD_COUNT_OF(frames), &count,
                                           &err)) == NIDSD_CAPTURE_FRAMES) {
        for (const struct nidsd_frame *frame = frames; frame < frames + count; frame++) {
            struct nidsd_slice data = nidsd_slice_of(frame->data, frame->captured);
            note(fixture, "#%llu link %u at %llu %.*s+%u\n", (unsigned long long)frame->number,
                 frame->link_type, (unsigned long long)frame->time_ns, NIDSD_SLICE_ARGS(data),
                 frame->length - frame->captured);
            fixture->digest = nidsd_hash_bytes(fixture->digest, data);
        }
        fixture->frames += count;
        capture->ops->release(capture, frames, count);
    }
    assert_int_equal(count, 0);
    if (status == NIDSD_CAPTURE_FAILED)
        note(fixture, "failed: %s\n", err.text);
    fixture->progress = capture->ops->progress(capture);
    return status;
}

static const char *read_source(struct fixture *fixture, const char *source)
{
    struct nidsd_capture *capture = open_source(fixture, source);
    if (capture) {
        drain(fixture, capture);
        capture->ops->close(capture);
    }
    return fixture->transcript;
}

static void save(const char *path, struct nidsd_slice bytes, time_t modified)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(write(fd, nidsd_slice_chars(bytes), bytes.length), bytes.length);
    assert_int_equal(futimens(fd, (struct timespec[]){ { modified }, { modified } }), 0);
    close(fd);
}

static const char *read_sample(struct fixture *fixture, const struct sample *sample)
{
    save("input", nidsd_bytes_slice(&sample->bytes), 0);
    return read_source(fixture, "input");
}

static struct nidsd_slice add_two_frames(struct sample *sample)
{
    sample_pcap_header(sample, MICROSECONDS, 1);
    sample_pcap_packet(sample, 1, 2, 0, "one");
    sample_pcap_packet(sample, 3, 4, 0, "two");
    return nidsd_bytes_slice(&sample->bytes);
}

static void pcap_in_every_variant(void **state)
{
    static const struct {
        uint32_t magic;
        uint32_t ticks_per_microsecond;
        size_t extra;
    } variants[] = { { MICROSECONDS, 1, 0 }, { NANOSECONDS, 1000, 0 }, { KUZNETZOV, 1, 8 } };
    struct fixture *fixture = *state;
    struct sample *sample = &fixture->plain;
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(variants); i++) {
        sample->bytes.length = 0;
        sample->big_endian = i % 2;
        uint32_t scale = variants[i / 2].ticks_per_microsecond;
        sample_pcap_header(sample, variants[i / 2].magic, 0x24000001); /* with an FCS length */
        sample_pcap_packet(sample, 1, 2 * scale, variants[i / 2].extra, "one");
        sample_pcap_packet(sample, 3, 4 * scale, variants[i / 2].extra, "two");
        assert_string_equal(read_sample(fixture, sample), TWO_FRAMES);
        assert_int_equal(fixture->progress.bytes_read, sample->bytes.length);
        assert_int_equal(fixture->progress.bytes_total, sample->bytes.length);
    }
}

static void pcap_files_joined_with_cat(void **state)
{
    struct fixture *fixture = *state;
    add_two_frames(&fixture->plain);
    fixture->plain.big_endian = true;
    sample_pcap_header(&fixture->plain, NANOSECONDS, 101);
    sample_pcap_packet(&fixture->plain, 0, 5, 0, "three");
    assert_string_equal(read_sample(fixture, &fixture->plain),
                        TWO_FRAMES "#3 link 101 at 5 three+10\n");
}

static void pcapng_sections_interfaces_and_clocks(void **state)
{
    struct fixture *fixture = *state;
    struct sample *sample = &fixture->plain;
    sample_section(sample);
    sample_interface(sample, 1, UINT32_MAX, 0, 0);
    sample_interface(sample, 101, 0, 9, 100);
    sample_enhanced_packet(sample, 1, 7, "a");
    sample_end_block(sample, sample_begin_block(sample, 0xbad));
    sample_enhanced_packet(sample, 0, 1ULL << 32, "bb");
    sample->big_endian = true;
    sample_section(sample);
    sample_interface(sample, 113, 65535, 0x80 | 20, -1);
    sample_interface(sample, 276, 65535, 12, 0);
    sample_enhanced_packet(sample, 0, 5 << 19, "ccc");
    sample_enhanced_packet(sample, 1, 9000, "dddd");
    sample_enhanced_packet(sample, 0, 0, "early");
    sample_enhanced_packet(sample, 0, UINT64_MAX, "late");
    assert_string_equal(read_sample(fixture, sample),
                        "#1 link 101 at 100000000007 a+10\n"
                        "#2 link 1 at 4294967296000 bb+10\n"
                        "#3 link 113 at 1500000000 ccc+10\n"
                        "#4 link 276 at 9 dddd+10\n"
                        "#5 link 113 at 0 early+10\n"
                        "#6 link 113 at 9223372036854775807 late+10\n");
}

static void pcapng_obsolete_and_simple_packets(void **state)
{
    struct fixture *fixture = *state;
    struct sample *sample = &fixture->plain;
    sample_section(sample);
    sample_interface(sample, 1, 5, 0, 0);
    size_t start = sample->bytes.length;
    const uint32_t drops_and_interface = 3 << 16;
    sample_enhanced_packet(sample, drops_and_interface, 7, "old");
    sample->bytes.data[start] = 2;
    for (size_t length = 3; length <= 9; length += 6) {
        start = sample_begin_block(sample, 3);
        sample_number(sample, length, 4);
        sample_bytes(sample, "plain", nidsd_min(length, 5));
        sample_end_block(sample, start);
    }
    assert_string_equal(read_sample(fixture, sample), "#1 link 1 at 7000 old+10\n"
                                                      "#2 link 1 at 7000 pla+0\n"
                                                      "#3 link 1 at 7000 plain+4\n");
}

/* Packets of many sizes, one of them several times the window. Returns their digest. */
static uint64_t add_long_capture(struct sample *sample, size_t count)
{
    static char text[700000];
    uint64_t digest = 0;
    uint64_t noise = 1;
    sample_pcap_header(sample, MICROSECONDS, 1);
    for (size_t i = 0; i < count; i++) {
        size_t length = i == count / 2 ? sizeof(text) - 1 : i * 37 % 1500;
        for (size_t at = 0; at < length; at++) {
            noise = nidsd_hash_word(noise, at);
            text[at] = (char)('a' + noise % 26);
        }
        text[length] = '\0';
        sample_pcap_packet(sample, i, 0, 0, text);
        digest = nidsd_hash_bytes(digest, nidsd_slice_of(text, length));
    }
    return digest;
}

static void long_captures_read_the_same_however_they_are_packed(void **state)
{
    void (*const packers[])(struct sample *, struct nidsd_slice) = { sample_gzip, sample_zstd };
    struct fixture *fixture = *state;
    const size_t count = 1000;
    uint64_t digest = add_long_capture(&fixture->plain, count);
    read_sample(fixture, &fixture->plain);
    assert_int_equal(fixture->frames, count);
    assert_int_equal(fixture->digest, digest);

    struct nidsd_slice plain = nidsd_bytes_slice(&fixture->plain.bytes);
    for (size_t i = 0; i < NIDSD_COUNT_OF(packers); i++) {
        fixture->packed.bytes.length = 0;
        packers[i](&fixture->packed, nidsd_slice_first(plain, 3));
        packers[i](&fixture->packed, nidsd_slice_after(plain, 3));
        read_sample(fixture, &fixture->packed);
        assert_int_equal(fixture->frames, count);
        assert_int_equal(fixture->digest, digest);
        assert_int_equal(fixture->progress.bytes_read, fixture->packed.bytes.length);
    }
}

static void the_ends_of_compressed_files(void **state)
{
    struct fixture *fixture = *state;
    struct sample *packed = &fixture->packed;
    sample_gzip(packed, add_two_frames(&fixture->plain));
    sample_number(packed, 0, 8);
    assert_string_equal(read_sample(fixture, packed), TWO_FRAMES);
    packed->bytes.length -= 9;
    assert_non_null(strstr(read_sample(fixture, packed), TWO_FRAMES "warning: input: "));
    packed->bytes.data[packed->bytes.length - 5] ^= 1;
    assert_non_null(strstr(read_sample(fixture, packed), TWO_FRAMES "failed: input: corrupt near"));

    packed->bytes.length = 0;
    sample_number(packed, 0x184d2a50, 8); /* an empty frame to be skipped */
    sample_zstd(packed, nidsd_bytes_slice(&fixture->plain.bytes));
    assert_string_equal(read_sample(fixture, packed), TWO_FRAMES);
}

static void a_cut_off_last_packet_is_a_warning(void **state)
{
    struct fixture *fixture = *state;
    add_two_frames(&fixture->plain);
    size_t whole = fixture->plain.bytes.length;
    sample_pcap_packet(&fixture->plain, 5, 6, 0, "three");
    while (--fixture->plain.bytes.length > whole)
        assert_string_equal(read_sample(fixture, &fixture->plain), TWO_FRAMES
                            "warning: input: the capture is cut off after packet 2; its last "
                            "packet is left out\n");
}

static void corruption_is_an_error_after_the_sound_frames(void **state)
{
    struct fixture *fixture = *state;
    struct sample *sample = &fixture->plain;
    add_two_frames(sample);
    sample_bytes(sample, "sixteen bytes...", 16);
    assert_string_equal(read_sample(fixture, sample),
                        TWO_FRAMES "failed: input: corrupt at byte 62, after packet 2: a packet "
                                   "claims to hold 1702132066 bytes, and the limit is 1048576\n");

    sample->bytes.length = 0;
    sample_section(sample);
    sample_enhanced_packet(sample, 0, 0, "one");
    assert_string_equal(read_sample(fixture, sample),
                        "failed: input: corrupt at byte 28, after packet 0: a packet is on an "
                        "interface that was not described\n");
    sample->bytes.data[sample->bytes.length - 1] = 1;
    assert_non_null(strstr(read_sample(fixture, sample), "two ends differ"));
}

static void what_is_no_capture_is_refused_by_name(void **state)
{
    struct fixture *fixture = *state;
    assert_string_equal(read_source(fixture, "gone\n"),
                        "refused: gone\\x0a: No such file or directory\n");
    save("text", nidsd_slice_text("No. Time Source\n"), 0);
    assert_string_equal(read_source(fixture, "text"),
                        "refused: text: not a pcap or pcapng capture\n");
    save("empty", nidsd_slice_text(""), 0);
    assert_string_equal(read_source(fixture, "empty"),
                        "refused: empty: not a pcap or pcapng capture: it is empty\n");
    save("stub", nidsd_slice_first(add_two_frames(&fixture->plain), 23), 0);
    assert_non_null(strstr(read_source(fixture, "stub"), "too short"));
    save("packed", nidsd_slice_text("BZh91AY&SY"), 0);
    assert_non_null(strstr(read_source(fixture, "packed"), "bzip2"));
}

static void a_folder_is_read_by_time_then_name(void **state)
{
    static const struct {
        const char *name;
        time_t modified;
    } files[] = { { "a10", 20 }, { "a9", 20 }, { "z", 10 } };
    struct fixture *fixture = *state;
    assert_string_equal(read_source(fixture, "."), "refused: .: the folder holds no capture\n");
    for (size_t i = 0; i < NIDSD_COUNT_OF(files); i++) {
        fixture->plain.bytes.length = 0;
        sample_pcap_header(&fixture->plain, MICROSECONDS, 1);
        sample_pcap_packet(&fixture->plain, 0, 0, 0, files[i].name);
        save(files[i].name, nidsd_bytes_slice(&fixture->plain.bytes), files[i].modified);
    }
    save("notes", nidsd_slice_text("some words"), 15);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_string_equal(read_source(fixture, "./"),
                        "#1 link 1 at 0 z+10\n"
                        "warning: passing over ./notes: not a pcap or pcapng capture\n"
                        "#1 link 1 at 0 a9+10\n"
                        "#1 link 1 at 0 a10+10\n"
                        "warning: passing over ./pipe: not a regular file\n");
    assert_int_equal(fixture->progress.bytes_read, fixture->progress.bytes_total);
}

static void a_pipe_yields_frames_as_they_come(void **state)
{
    struct fixture *fixture = *state;
    sample_gzip(&fixture->packed, add_two_frames(&fixture->plain));
    struct nidsd_slice bytes = nidsd_bytes_slice(&fixture->packed.bytes);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    struct nidsd_capture *capture = open_source(fixture, "pipe");
    assert_int_equal(drain(fixture, capture), NIDSD_CAPTURE_IDLE);

    int writer = open("pipe", O_WRONLY);
    assert_int_equal(write(writer, bytes.data, 1), 1);
    assert_int_equal(drain(fixture, capture), NIDSD_CAPTURE_IDLE);
    assert_int_equal(write(writer, bytes.data + 1, bytes.length - 1), bytes.length - 1);
    assert_int_equal(drain(fixture, capture), NIDSD_CAPTURE_IDLE);
    assert_string_equal(fixture->transcript, TWO_FRAMES);
    close(writer);
    assert_int_equal(drain(fixture, capture), NIDSD_CAPTURE_END);
    assert_int_equal(fixture->progress.bytes_total, 0);
    capture->ops->close(capture);
}

static void a_dash_is_standard_input(void **state)
{
    struct fixture *fixture = *state;
    save("input", add_two_frames(&fixture->plain), 0);
    assert_non_null(freopen("input", "r", stdin));
    assert_string_equal(read_source(fixture, "-"), TWO_FRAMES);
}

#define FOLDER_TEST(function) cmocka_unit_test_setup_teardown(function, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(pcap_in_every_variant),
        FOLDER_TEST(pcap_files_joined_with_cat),
        FOLDER_TEST(pcapng_sections_interfaces_and_clocks),
        FOLDER_TEST(pcapng_obsolete_and_simple_packets),
        FOLDER_TEST(long_captures_read_the_same_however_they_are_packed),
        FOLDER_TEST(the_ends_of_compressed_files),
        FOLDER_TEST(a_cut_off_last_packet_is_a_warning),
        FOLDER_TEST(corruption_is_an_error_after_the_sound_frames),
        FOLDER_TEST(what_is_no_capture_is_refused_by_name),
        FOLDER_TEST(a_folder_is_read_by_time_then_name),
        FOLDER_TEST(a_pipe_yields_frames_as_they_come),
        FOLDER_TEST(a_dash_is_standard_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
