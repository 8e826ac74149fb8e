#include "daemon/flags/flags.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/host/cpu_list.h"
#include "capture/live/back_ends.h"
#include "daemon/explain/explain.h"
#include "daemon/flags/alert_flag.h"
#include "daemon/flags/flag_table.h"
#include "daemon/flags/packets_flag.h"
#include "daemon/flags/sniff_flag.h"
#include "daemon/flags/zeek_flag.h"
#include "daemon/monitor/listener.h"

static bool is_optional(const char *argument)
{
    return argument && argument[0] == '[';
}

static bool add_override(struct nidsd_flags *flags, const char *key, const char *value,
                         struct nidsd_error *err)
{
    struct nidsd_override override = { key, value };
    return NIDSD_VECTOR_PUSH(&flags->overrides, &override) || nidsd_error_memory(err);
}

static bool parse_set(struct nidsd_flags *flags, char *text, struct nidsd_error *err)
{
    char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--set takes KEY=VALUE, not '%s'", text);
    char *key_end = equals;
    while (key_end > text && key_end[-1] == ' ')
        key_end--;
    *key_end = '\0';
    return add_override(flags, text, equals + 1 + strspn(equals + 1, " "), err);
}

static bool parse_checksums(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    if (strcmp(text, "none") == 0)
        return add_override(flags, "stream.checksum-validation", "no", err);
    if (strcmp(text, "all") != 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "-k takes all or none, not '%s'", text);
    return add_override(flags, "stream.checksum-validation", "yes", err) &&
           add_override(flags, "pcap-file.checksum-checks", "yes", err);
}

static bool parse_workers(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    uint64_t count;
    if (!nidsd_text_unsigned(nidsd_slice_text(text), 10, &count) || count < 1 ||
        count > NIDSD_MAX_WORKERS)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--workers takes a number from 1 to %d, not '%s'", NIDSD_MAX_WORKERS,
                               text);
    flags->workers = count;
    return true;
}

static bool parse_cpus(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    return nidsd_cpu_list_add(&flags->cpus, nidsd_slice_text(text)) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "--cpus takes a list such as 2,4-7, not '%s'",
                           text);
}

static bool add_interface(struct nidsd_flags *flags, const char *name, struct nidsd_error *err)
{
    struct nidsd_interface_flag *first = flags->interfaces.items;
    if (flags->interfaces.count == 1 && !first->name) { /* --inline came before it */
        first->name = name;
        return true;
    }
    struct nidsd_interface_flag interface = { .name = name };
    return NIDSD_VECTOR_PUSH(&flags->interfaces, &interface) || nidsd_error_memory(err);
}

static bool add_peer(struct nidsd_flags *flags, const char *peer, struct nidsd_error *err)
{
    if (flags->interfaces.count == 0 && !add_interface(flags, NULL, err))
        return false;
    struct nidsd_interface_flag *last = &flags->interfaces.items[flags->interfaces.count - 1];
    if (last->peer)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "each --inline needs an -i of its own");
    last->peer = peer;
    return true;
}

static bool add_filter_word(struct nidsd_flags *flags, const char *word, struct nidsd_error *err)
{
    const char *look_alike = nidsd_text_look_alike(nidsd_slice_text(word), NULL);
    if (look_alike)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "'%s' has %s; type it again", word,
                               look_alike);
    return NIDSD_VECTOR_PUSH(&flags->filter_words, &word) || nidsd_error_memory(err);
}

static bool choose_capture(struct nidsd_flags *flags, const char *name, struct nidsd_error *err)
{
    if (flags->capture && strcmp(flags->capture, name) != 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "one run cannot use both %s and %s",
                               flags->capture, name);
    flags->capture = name;
    return true;
}

static bool refuse_capture(const char *text, struct nidsd_error *err)
{
    char names[sizeof(err->text)] = "";
    for (const struct nidsd_back_end *back_end = nidsd_back_ends; back_end->name; back_end++) {
        size_t used = strlen(names);
        const char *joint = back_end[1].name ? ", " : " or ";
        if (back_end->list)
            snprintf(names + used, sizeof(names) - used, "%s%s", used ? joint : "", back_end->name);
    }
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "--capture takes %s, not '%s'", names, text);
}

static bool parse_capture(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    const struct nidsd_back_end *back_end = nidsd_back_end_find(text);
    if (!back_end || !back_end->list)
        return refuse_capture(text, err);
    return choose_capture(flags, text, err);
}

/* As in --af-packet and --af-packet=eth0. */
static bool parse_back_end(struct nidsd_flags *flags, const char *name, const char *interface,
                           struct nidsd_error *err)
{
    flags->capture_is_live = true;
    return choose_capture(flags, name, err) && (!interface || add_interface(flags, interface, err));
}

static bool parse_queues(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    uint64_t first;
    uint64_t last;
    if (!nidsd_span_parse(nidsd_slice_text(text), ':', &first, &last) || last > UINT16_MAX ||
        flags->queue_numbers.count + (last - first) >= NIDSD_MAX_WORKERS)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "-q takes up to %d queue numbers, such as 0 or 0:3, not '%s'",
                               NIDSD_MAX_WORKERS, text);
    for (unsigned number = first; number <= last; number++) {
        if (!NIDSD_VECTOR_PUSH(&flags->queue_numbers, &number))
            return nidsd_error_memory(err);
    }
    return parse_back_end(flags, "nfqueue", NULL, err);
}

static bool parse_prometheus(struct nidsd_flags *flags, const char *address,
                             struct nidsd_error *err)
{
    flags->prometheus = true;
    return add_override(flags, "prometheus.enabled", "yes", err) &&
           (!address || add_override(flags, "prometheus.listen", address, err));
}

static bool parse_socket(struct nidsd_flags *flags, const char *file, struct nidsd_error *err)
{
    flags->needs_socket = true;
    return add_override(flags, "unix-command.enabled", "yes", err) &&
           (!file || add_override(flags, "unix-command.filename", file, err));
}

static void choose_command(struct nidsd_flags *flags, enum nidsd_command command)
{
    flags->command = nidsd_max(flags->command, command);
}

static bool apply_argument(struct nidsd_flags *flags, int id, char *argument,
                           struct nidsd_error *err)
{
    const char *text = argument;
    switch (id) {
    case 'r':
        return NIDSD_VECTOR_PUSH(&flags->inputs, &text) || nidsd_error_memory(err);
    case 'i':
        return add_interface(flags, text, err);
    case FLAG_INLINE:
        return add_peer(flags, text, err);
    case FLAG_CAPTURE:
        return parse_capture(flags, text, err);
    case 'q':
        return parse_queues(flags, text, err);
    case FLAG_DIVERT:
        flags->divert = text;
        return true;
    case FLAG_PID_FILE:
        flags->pid_file = text;
        return true;
    case 'F':
        flags->filter_file = text;
        return true;
    case 'S':
    case 's':
        flags->only_these_rules |= id == 'S';
        return NIDSD_VECTOR_PUSH(&flags->rule_paths, &text) || nidsd_error_memory(err);
    case FLAG_INTEL:
        return NIDSD_VECTOR_PUSH(&flags->intel_paths, &text) || nidsd_error_memory(err);
    case FLAG_SCRIPT:
        return NIDSD_VECTOR_PUSH(&flags->script_paths, &text) || nidsd_error_memory(err);
    case 'A':
        return nidsd_alert_flag_parse(&flags->alert_formats, text, err);
    case 'c':
        if (flags->settings_file)
            return nidsd_error_set(err, NIDSD_ERR_INVALID,
                                   "-c is given twice; one file can \"include\" another");
        flags->settings_file = text;
        return true;
    case 'k':
        return parse_checksums(flags, text, err);
    case FLAG_RUNMODE:
        flags->single_thread = nidsd_slice_is_nocase(nidsd_slice_text(text), "single");
        return add_override(flags, "runmode", text, err);
    case FLAG_EXPLAIN:
        choose_command(flags, NIDSD_COMMAND_EXPLAIN);
        return nidsd_explain_parse_id(&flags->explained, text, err);
    case FLAG_REPORT:
        if (flags->report_folder)
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "--report takes one folder");
        choose_command(flags, NIDSD_COMMAND_REPORT);
        flags->report_folder = text;
        return true;
    case FLAG_REPORT_FILE:
        flags->report_file = text;
        return true;
    case FLAG_LOG_PACKETS:
        flags->logged_packets = text;
        return nidsd_packets_flag_check(text, err);
    case FLAG_COUNT:
        return nidsd_sniff_parse_count(flags, text, err);
    case FLAG_WORKERS:
        return parse_workers(flags, text, err);
    case FLAG_CPUS:
        return parse_cpus(flags, text, err);
    default:
        return parse_set(flags, argument, err);
    }
}

static void apply_switch(struct nidsd_flags *flags, int id)
{
    switch (id) {
    case 'D':
        flags->daemon = true;
        break;
    case FLAG_STRICT:
        flags->strict = true;
        break;
    case FLAG_PROFILE_RULES:
        flags->profile_rules = true;
        break;
    case 'v':
        flags->verbose = true;
        break;
    case 'T':
        choose_command(flags, NIDSD_COMMAND_TEST);
        break;
    case FLAG_TOP:
        choose_command(flags, NIDSD_COMMAND_TOP);
        break;
    case FLAG_BENCH:
        choose_command(flags, NIDSD_COMMAND_BENCH);
        break;
    case FLAG_DUMP_CONFIG:
        choose_command(flags, NIDSD_COMMAND_DUMP_CONFIG);
        break;
    case FLAG_LIST_SETTINGS:
    case FLAG_LIST_KEYWORDS:
        choose_command(flags, id == FLAG_LIST_SETTINGS ? NIDSD_COMMAND_LIST_SETTINGS
                                                       : NIDSD_COMMAND_LIST_KEYWORDS);
        break;
    case FLAG_BUILD_INFO:
        choose_command(flags, NIDSD_COMMAND_BUILD_INFO);
        break;
    case 'V':
        choose_command(flags, NIDSD_COMMAND_VERSION);
        break;
    default:
        choose_command(flags, NIDSD_COMMAND_HELP);
    }
}

static bool apply_flag(struct nidsd_flags *flags, int id, char *argument, struct nidsd_error *err)
{
    const struct nidsd_flag *flag = nidsd_known_flags;
    while (flag->id != id)
        flag++;
    if (flag->setting)
        return add_override(flags, flag->setting, argument ? argument : "yes", err);
    if (id >= FLAG_OF_BENCH) {
        flags->bench_flag = flag->name;
        return nidsd_bench_options_apply(&flags->bench, id - FLAG_OF_BENCH, argument, err);
    }
    if (id == FLAG_PROMETHEUS)
        return parse_prometheus(flags, argument, err);
    if (id == FLAG_UNIX_SOCKET)
        return parse_socket(flags, argument, err);
    if (id == FLAG_ZEEK_LOGS)
        return nidsd_zeek_flag_parse(flags, argument, err);
    if (id == FLAG_SNIFF)
        return nidsd_sniff_parse_style(flags, argument, err);
    if (is_optional(flag->argument))
        return parse_back_end(flags, flag->name, argument, err);
    if (argument)
        return apply_argument(flags, id, argument, err);
    if (id == FLAG_SIMULATE_IPS)
        return add_override(flags, "inline.enabled", "yes", err);
    apply_switch(flags, id);
    return true;
}

static bool refuse_flag(const char *word, struct nidsd_error *err)
{
    struct nidsd_slice rest = nidsd_slice_text(word + strspn(word, "-"));
    struct nidsd_nearest nearest = { .word = nidsd_slice_split(&rest, '=') };
    for (size_t i = 0; i < nidsd_flag_count; i++) {
        if (nidsd_known_flags[i].name)
            nidsd_nearest_offer(&nearest, nidsd_known_flags[i].name);
    }
    if (nearest.best)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "unknown flag %s; did you mean --%s?", word,
                               nearest.best);
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "unknown flag %s; -h lists them", word);
}

static void describe_for_getopt(char *letters, struct option *options)
{
    letters = stpcpy(letters, "-:");
    for (const struct nidsd_flag *flag = nidsd_known_flags;
         flag < nidsd_known_flags + nidsd_flag_count; flag++) {
        int takes = is_optional(flag->argument) ? optional_argument : flag->argument != NULL;
        if (flag->name)
            *options++ = (struct option){ flag->name, takes, NULL, flag->id };
        if (flag->id <= UCHAR_MAX) {
            *letters++ = (char)flag->id;
            letters = stpcpy(letters, flag->argument ? ":" : "");
        }
    }
}

/* getopt takes an optional value only after "=", but "--json FILE" is what people write. */
static char *take_optional_file(int argc, char **argv)
{
    bool is_file = optind < argc && (argv[optind][0] != '-' || argv[optind][1] == '\0');
    return is_file ? argv[optind++] : NULL;
}

/* Likewise "--prometheus 9100". Any other word starts the filter. */
static char *take_optional_address(int argc, char **argv)
{
    struct nidsd_listen_address address;
    struct nidsd_error unused;
    bool is_address = optind < argc && nidsd_listen_parse(argv[optind], &address, &unused);
    return is_address ? argv[optind++] : NULL;
}

bool nidsd_flags_parse(struct nidsd_flags *flags, int argc, char **argv, struct nidsd_error *err)
{
    char letters[2 * NIDSD_MAX_FLAGS + 3];
    struct option options[NIDSD_MAX_FLAGS + 1] = { 0 };
    describe_for_getopt(letters, options);
    while (optind < argc) {
        const char *word = argv[optind];
        optarg = NULL;
        int id = getopt_long(argc, argv, letters, options, NULL);
        if (id == -1)
            break;
        if (id == '?')
            return refuse_flag(word, err);
        if (id == BENCH_FLAG(JSON) && !optarg)
            optarg = take_optional_file(argc, argv);
        if (id == FLAG_PROMETHEUS && !optarg)
            optarg = take_optional_address(argc, argv);
        if (id == ':' || (optarg && !*optarg))
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s needs a value", word);
        bool is_word = id == 1;
        if (!(is_word ? add_filter_word(flags, word, err) : apply_flag(flags, id, optarg, err)))
            return false;
    }
    for (; optind < argc; optind++) {
        if (!add_filter_word(flags, argv[optind], err))
            return false;
    }
    return nidsd_flags_finish(flags, err);
}

void nidsd_flags_release(struct nidsd_flags *flags)
{
    free(flags->inputs.items);
    free(flags->interfaces.items);
    free(flags->queue_numbers.items);
    free(flags->filter_words.items);
    free(flags->rule_paths.items);
    free(flags->script_paths.items);
    free(flags->intel_paths.items);
    free(flags->overrides.items);
}
