#include "support/test.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/destinations/log_file.h"
#include "output/destinations/stream.h"

static char folder[PATH_MAX];
static struct nidsd_account account;

/* A record is a digit for its time in minutes, and a letter. */
static size_t pair_length(struct nidsd_slice records)
{
    return 2;
}

static time_t pair_time(struct nidsd_slice records)
{
    return (time_t)(records.data[0] - '0') * 60;
}

static void pair_header(uint32_t variant, struct nidsd_json *out)
{
    nidsd_json_raw(out, variant ? "{{" : "<<", 2);
}

static off_t whole_pairs(FILE *file, off_t size)
{
    return size - size % 2;
}

static const struct nidsd_framing pairs = {
    .record_length = pair_length,
    .record_time = pair_time,
    .header = pair_header,
    .whole_length = whole_pairs,
};
static const struct nidsd_framing paragraphs = { .record_end = "\n\n", .record_start = "[*" };

static void ignore(void *user, enum nidsd_log_news news, const char *message)
{
}

static int enter_folder(void **state)
{
    snprintf(folder, sizeof(folder), "%s/nidsd-[%%s]*-XXXXXX", P_tmpdir);
    nidsd_account_init(&account, "test", "test", ignore, NULL);
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static int remove_folder(void **state)
{
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void put_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Like "name=content name=content ". */
static void expect_files(const char *expected)
{
    char found[1024] = "";
    struct dirent **entries;
    int count = scandir(".", &entries, is_visible, versionsort);
    for (int i = 0; i < count; i++) {
        char text[64] = "";
        int fd = open(entries[i]->d_name, O_RDONLY | O_CLOEXEC);
        assert_true(read(fd, text, sizeof(text) - 1) >= 0);
        close(fd);
        size_t length = strlen(found);
        snprintf(found + length, sizeof(found) - length, "%.32s=%s ", entries[i]->d_name, text);
        free(entries[i]);
    }
    free(entries);
    assert_string_equal(found, expected);
}

static struct nidsd_log_file *open_log(struct nidsd_log_file_spec *spec, const char *name)
{
    memcpy(spec->folder, folder, sizeof(folder));
    snprintf(spec->name, sizeof(spec->name), "%s", name);
    spec->mode = 0600;
    spec->append = true;
    struct nidsd_error err;
    struct nidsd_log_file *file = nidsd_log_file_new(spec, &account, &err);
    assert_int_equal(nidsd_log_file_open(file, &err), NIDSD_DELIVERY_OK);
    return file;
}

static void write_pairs(struct nidsd_log_file *file, const char *text, uint32_t variant)
{
    struct nidsd_parcel parcel = { &pairs, nidsd_slice_text(text), strlen(text) / 2, variant };
    struct nidsd_error err;
    while (parcel.records.length)
        assert_int_equal(nidsd_log_file_write(file, &parcel, &err), NIDSD_DELIVERY_OK);
}

static void a_parcel_is_cut_only_between_records(void **state)
{
    struct nidsd_parcel parcel = { &paragraphs, nidsd_slice_text("a\nb\n\nc\n\nd\n\n"), 3 };
    assert_int_equal(nidsd_parcel_first(&parcel).length, 5);
    assert_int_equal(nidsd_parcel_fit(&parcel, 4), 0);
    assert_int_equal(nidsd_parcel_fit(&parcel, 10), 8);
    assert_int_equal(nidsd_parcel_fit(&parcel, 11), 11);
    assert_int_equal(nidsd_parcel_take(&parcel, 8), 2);
    assert_int_equal(nidsd_parcel_take(&parcel, 3), 1);
    assert_int_equal(parcel.count + parcel.records.length, 0);
}

static void size_time_and_variant_each_begin_a_file(void **state)
{
    struct nidsd_log_file_spec spec = {
        .framing = &pairs, .lazy = true, .stamped = true, .rotate_size = 8, .rotate_seconds = 120
    };
    struct nidsd_log_file *file = open_log(&spec, "log");
    write_pairs(file, "1a1b1c1d2e3f", 0);
    write_pairs(file, "3g", 1);
    nidsd_log_file_close(file);
    expect_files("log.60=<<1a1b1c log.61=<<1d2e log.180=<<3f log.181={{3g ");
    assert_int_equal(account.written, 7);
}

static void a_disk_limit_counts_earlier_runs_and_spares_other_files(void **state)
{
    put_file("log.1", "<<0a0b");
    put_file("log.2", "<<0c0");
    put_file("log.2.gz", "other");
    put_file("log", "other");
    struct nidsd_log_file_spec spec = {
        .framing = &pairs, .lazy = true, .stamped = true, .rotate_size = 8, .disk_limit = 16
    };
    struct nidsd_log_file *file = open_log(&spec, "log");
    write_pairs(file, "1d", 0);
    nidsd_log_file_close(file);
    expect_files("log=other log.2=<<0c log.2.gz=other log.60=<<1d ");
}

static void a_pattern_deletes_only_what_it_could_have_named(void **state)
{
    put_file("0000.json", "<<0a");
    put_file("summary.json", "other");
    struct nidsd_log_file_spec spec = { .framing = &pairs,
                                        .lazy = true,
                                        .rotate_seconds = 60,
                                        .rotate_on_the_dot = true,
                                        .max_files = 2 };
    struct nidsd_log_file *file = open_log(&spec, "%H%M.json");
    write_pairs(file, "1a2b2c3d", 0);
    nidsd_log_file_close(file);
    expect_files("0002.json=<<2b2c 0003.json=<<3d summary.json=other ");
}

static void a_rotation_that_fails_keeps_the_records(void **state)
{
    struct nidsd_log_file_spec spec = { .framing = &pairs, .lazy = true, .rotate_seconds = 60 };
    struct nidsd_log_file *file = open_log(&spec, "%M");
    assert_int_equal(mkdir("02", 0700), 0);
    struct nidsd_parcel parcel = { &pairs, nidsd_slice_text("1a2b"), 2 };
    struct nidsd_error err;
    while (nidsd_log_file_write(file, &parcel, &err) == NIDSD_DELIVERY_OK)
        assert_int_equal(parcel.count, 1);
    assert_non_null(strstr(err.text, "Is a directory"));
    assert_int_equal(rmdir("02"), 0);
    assert_int_equal(nidsd_log_file_write(file, &parcel, &err), NIDSD_DELIVERY_OK);
    nidsd_log_file_close(file);
    expect_files("01=<<1a 02=<<2b ");
}

static void two_writers_of_one_log_rotate_it_once(void **state)
{
    struct nidsd_log_file_spec spec = { .framing = &pairs, .lazy = true, .rotate_size = 6 };
    struct nidsd_log_file *one = open_log(&spec, "log");
    struct nidsd_log_file *other = open_log(&spec, "log");
    write_pairs(one, "1a", 0);
    write_pairs(other, "1b", 0);
    write_pairs(one, "1c", 0);
    write_pairs(other, "1d", 0);
    nidsd_log_file_close(one);
    nidsd_log_file_close(other);
    expect_files("log=<<1c1d log.60=<<1a1b ");
}

static void a_file_that_another_writes_is_not_deleted(void **state)
{
    struct nidsd_log_file_spec spec = {
        .framing = &pairs, .lazy = true, .stamped = true, .rotate_size = 6, .max_files = 2
    };
    struct nidsd_log_file *quiet = open_log(&spec, "log");
    struct nidsd_log_file *busy = open_log(&spec, "log");
    write_pairs(quiet, "1a", 0);
    write_pairs(busy, "2a2b2c2d2e", 0);
    write_pairs(quiet, "3b", 0);
    nidsd_log_file_close(quiet);
    nidsd_log_file_close(busy);
    expect_files("log.60=<<1a3b log.122=<<2e ");
}

static void a_disk_limit_of_one_file_does_not_delete_all_at_once(void **state)
{
    struct nidsd_log_file_spec spec = {
        .framing = &pairs, .lazy = true, .stamped = true, .rotate_size = 16, .disk_limit = 16
    };
    struct nidsd_log_file *file = open_log(&spec, "log");
    write_pairs(file, "1a1b1c1d1e1f1g1h", 0);
    nidsd_log_file_close(file);
    expect_files("log.64=<<1e log.65=<<1f log.66=<<1g log.67=<<1h ");
}

static void check_mending(const struct nidsd_framing *framing, const char *text,
                          const char *expected)
{
    put_file("log", text);
    nidsd_log_file_close(open_log(&(struct nidsd_log_file_spec){ .framing = framing }, "log"));
    expect_files(expected);
}

static void a_torn_tail_is_taken_off(void **state)
{
    check_mending(&nidsd_framing_lines, "a\nb\n", "log=a\nb\n ");
    check_mending(&nidsd_framing_lines, "a\n{\"b", "log=a\n ");
    check_mending(&nidsd_framing_lines, "{\"b", "log= ");
}

/* Fills two pages with "start", as much of the filler as fits, and nothing else. */
static off_t mended_size(const struct nidsd_framing *framing, const char *start, const char *filler)
{
    char text[8192 + 1] = "";
    size_t length = (size_t)snprintf(text, sizeof(text), "%s", start);
    for (size_t i = 0; length + i < sizeof(text) - 1; i++)
        text[length + i] = filler[i % strlen(filler)];
    put_file("log", text);
    nidsd_log_file_close(open_log(&(struct nidsd_log_file_spec){ .framing = framing }, "log"));
    struct stat status;
    assert_int_equal(stat("log", &status), 0);
    return status.st_size;
}

static void a_write_that_stopped_at_a_page_is_taken_off(void **state)
{
    assert_int_equal(mended_size(&nidsd_framing_lines, "a\n", "b"), 2);
    assert_int_equal(mended_size(&nidsd_framing_lines, "", "b"), 0);
    for (size_t length = 4090; length < 4100; length++) {
        char start[4200] = "";
        memset(start, 'a', length);
        memcpy(start + length, "\n\n[*", sizeof("\n\n[*"));
        assert_int_equal(mended_size(&paragraphs, start, "line\n"), length + 2);
    }
}

static void text_that_others_wrote_is_kept(void **state)
{
    check_mending(&nidsd_framing_lines, "notes", "log=notes\n ");
    check_mending(&nidsd_framing_lines, "a\nnotes", "log=a\nnotes\n ");
    check_mending(&nidsd_framing_lines, "{}\n{}", "log={}\n{}\n ");
    check_mending(&paragraphs, "{}\n{}\n", "log={}\n{}\n\n\n ");
    assert_int_equal(mended_size(&paragraphs, "[*a\n\n", "line\n"), 8192 + 2);
}

static void what_another_writer_has_under_way_is_left(void **state)
{
    struct nidsd_log_file_spec spec = { .framing = &nidsd_framing_lines };
    struct nidsd_log_file *other = open_log(&spec, "log");
    check_mending(&nidsd_framing_lines, "a\n{\"b", "log=a\n{\"b ");
    nidsd_log_file_close(other);
}

static void intervals(void **state)
{
    struct nidsd_log_file_spec spec;
    assert_true(nidsd_log_file_interval(&spec, "hour"));
    assert_true(spec.rotate_on_the_dot && spec.rotate_seconds == 3600);
    assert_true(nidsd_log_file_interval(&spec, "30m"));
    assert_true(!spec.rotate_on_the_dot && spec.rotate_seconds == 1800);
    assert_false(nidsd_log_file_interval(&spec, "m"));
    assert_false(nidsd_log_file_interval(&spec, "5 years"));
    assert_false(nidsd_log_file_interval(&spec, "99999999999999999w"));
}

/* The reader takes nothing while the writer goes on, and then finds whole records only. */
static void check_stalls(int ends[2])
{
    struct nidsd_json lines = { 0 };
    struct nidsd_parcel parcel = { &nidsd_framing_lines };
    for (size_t length = 1; length < 150000; length = length * 2 + 1, parcel.count++) {
        assert_true(nidsd_json_reserve(&lines, length));
        memset(lines.data + lines.length, 'x', length);
        lines.length += length;
        nidsd_json_raw(&lines, "\n", 1);
    }
    parcel.records = nidsd_slice_of(lines.data, lines.length);
    struct nidsd_stream stream = nidsd_stream_of(ends[1]);
    size_t received = 0;
    while (parcel.records.length) {
        for (unsigned i = 0; i < 2 && parcel.records.length; i++)
            assert_int_equal(nidsd_stream_write(&stream, &parcel, &account), 0);
        char bytes[16384];
        for (ssize_t count; (count = read(ends[0], bytes, sizeof(bytes))) > 0;)
            received += (size_t)count;
        assert_int_equal(received, lines.length - parcel.records.length);
    }
    close(ends[0]);
    assert_true(nidsd_stream_lost_reader(&stream));
    close(ends[1]);
    nidsd_json_release(&lines);
}

static void a_stalled_reader_gets_no_half_record(void **state)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK | O_CLOEXEC), 0);
    check_stalls(ends);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends), 0);
    check_stalls(ends);
}

static void two_writers_of_a_pipe_take_turns(void **state)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct nidsd_stream one = nidsd_stream_of(open("pipe", O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    struct nidsd_stream other = nidsd_stream_of(open("pipe", O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    /* A pipe that holds something is not enlarged, so the rest of a record goes in parts. */
    one.sent = 1;
    size_t length = 1 << 20;
    char *line = memset(malloc(length), 'a', length);
    line[length - 1] = '\n';
    struct nidsd_parcel first = { &nidsd_framing_lines, nidsd_slice_of(line, length), 1 };
    struct nidsd_parcel second = { &nidsd_framing_lines, nidsd_slice_text("b\n"), 1 };
    assert_int_equal(nidsd_stream_write(&one, &first, &account), 0);
    char bytes[16384];
    assert_true(read(reader, bytes, sizeof(bytes)) > 0);
    assert_int_equal(nidsd_stream_write(&other, &second, &account), 0);
    assert_int_equal(first.count + second.count, 2);
    close(one.fd);
    assert_int_equal(nidsd_stream_write(&other, &second, &account), 0);
    assert_int_equal(second.count, 0);
    close(other.fd);
    close(reader);
    free(line);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
    setenv("TZ", "UTC", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parcel_is_cut_only_between_records),
        cmocka_unit_test(intervals),
        IN_FOLDER(size_time_and_variant_each_begin_a_file),
        IN_FOLDER(a_disk_limit_counts_earlier_runs_and_spares_other_files),
        IN_FOLDER(a_pattern_deletes_only_what_it_could_have_named),
        IN_FOLDER(a_rotation_that_fails_keeps_the_records),
        IN_FOLDER(two_writers_of_one_log_rotate_it_once),
        IN_FOLDER(a_file_that_another_writes_is_not_deleted),
        IN_FOLDER(a_disk_limit_of_one_file_does_not_delete_all_at_once),
        IN_FOLDER(a_torn_tail_is_taken_off),
        IN_FOLDER(a_write_that_stopped_at_a_page_is_taken_off),
        IN_FOLDER(text_that_others_wrote_is_kept),
        IN_FOLDER(what_another_writer_has_under_way_is_left),
        IN_FOLDER(a_stalled_reader_gets_no_half_record),
        IN_FOLDER(two_writers_of_a_pipe_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
