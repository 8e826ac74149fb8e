#include "daemon/flags/flag_table.h"

#include "base/slice.h"

const struct nidsd_flag nidsd_known_flags[] = {
    { 'r', NULL, "PATH", "read a capture file, a folder of them, or - for stdin" },
    { 'i', NULL, "IFACE", "watch an interface" },
    { FLAG_INLINE, "inline", "PEER", "forward between it and PEER, and enforce verdicts" },
    { FLAG_CAPTURE, "capture", "NAME", "with af-packet (the default), af-xdp, dpdk or pcap" },
    { FLAG_AF_PACKET, "af-packet", "[=IFACE]", "the same; without IFACE, the settings name them" },
    { FLAG_AF_XDP, "af-xdp", "[=IFACE]", "likewise" },
    { FLAG_DPDK, "dpdk", "[=IFACE]", "likewise; IFACE is a PCI address or a vdev string" },
    { FLAG_PCAP, "pcap", "[=IFACE]", "likewise" },
    { FLAG_DPDK_EAL, "dpdk-eal", "ARGS", "more flags for DPDK's EAL", "dpdk.eal-arguments" },
    { 'q', NULL, "N[:M]", "give verdicts on these NFQUEUE queues" },
    { FLAG_DIVERT, "divert", "IFACE", "send blocked packets there" },
    { FLAG_SIMULATE_IPS, "simulate-ips", NULL, "decide as an inline sensor would" },
    { 'F', NULL, "FILE", "read the BPF filter from a file" },
    { 'S', NULL, "PATH", "load only these rules: a file or a folder" },
    { 's', NULL, "PATH", "load these rules too" },
    { FLAG_SCRIPT, "script", "FILE",
      "run this Lua script, or a shipped one such as scans, or all" },
    { FLAG_INTEL, "intel", "FILE", "match traffic against indicators in Zeek's intel format" },
    { 'l', NULL, "DIR", "write the logs here; the default is the current folder",
      "default-log-dir" },
    { FLAG_DATA_DIR, "data-dir", "DIR", "keep saved datasets here", "default-data-dir" },
    { 'A', NULL, "FORMAT", "alert as Snort does: fast, full, console, csv, unified2 or none" },
    { FLAG_LOG_PACKETS, "log-packets", "WHAT", "write pcap files of all, alerts or tag" },
    { FLAG_ZEEK_LOGS, "zeek-logs", "[=json]", "write Zeek's logs, such as conn.log" },
    { FLAG_SNIFF, "sniff", "[=hex]", "print each packet's headers, and with hex its bytes" },
    { FLAG_COUNT, "count", "N", "stop sniffing after N packets" },
    { 'c', NULL, "FILE", "read settings: a suricata.yaml, snort.conf or snort.lua" },
    { FLAG_SET, "set", "KEY=VALUE", "override one setting" },
    { 'k', NULL, "all|none", "check every TCP checksum, or none" },
    { FLAG_RUNMODE, "runmode", "MODE", "single for one thread; workers or autofp for several" },
    { FLAG_WORKERS, "workers", "N", "inspect on N threads" },
    { FLAG_CPUS, "cpus", "LIST", "pin them to these cores, such as 2,4-7" },
    { FLAG_PRIORITY, "priority", "LEVEL", "a nice level, or fifo:N or rr:N for real time",
      "threading.priority" },
    { FLAG_SHARD, "shard", "K/N", "of N sensors on the same traffic, be number K", "shard" },
    { FLAG_MATCHER, "matcher", "NAME", "the multi-pattern matcher; with --bench, a list",
      "mpm-algo" },
    { FLAG_PROMETHEUS, "prometheus", "[=[ADDRESS:]PORT]",
      "serve metrics; by default on 127.0.0.1:19917" },
    { 'D', NULL, NULL, "go into the background once the engine has started" },
    { FLAG_PID_FILE, "pidfile", "FILE", "write the process id there" },
    { FLAG_USER, "user", "USER", "become this user once capture is open", "run-as.user" },
    { FLAG_GROUP, "group", "GROUP", "and this group", "run-as.group" },
    { FLAG_UNIX_SOCKET, "unix-socket", "[=FILE]", "take suricatasc's commands there, or fail" },
    { FLAG_TOP, "top", NULL, "watch the running sensor that -c, -l or --unix-socket names" },
    { 'T', NULL, NULL, "check the settings and rules, and exit" },
    { FLAG_STRICT, "strict", NULL, "make warnings errors" },
    { 'v', "verbose", NULL, "list every rule and setting that is left out" },
    { FLAG_PROFILE_RULES, "profile-rules", NULL, "list the rules that cost the most, and why" },
    { FLAG_EXPLAIN, "explain", "SID", "say why this rule did or did not alert on -r" },
    { FLAG_REPORT, "report", "LOGDIR", "write an HTML page about the logs in this folder" },
    { FLAG_REPORT_FILE, "report-file", "FILE", "put it here, not in LOGDIR; - for stdout" },
    { FLAG_BENCH, "bench", NULL, "compare the matchers, on your -S and -r if given" },
    { BENCH_FLAG(PATTERNS), "bench-patterns", "LIST",
      "numbers of patterns, such as 10,1000,rules" },
    { BENCH_FLAG(SIZES), "bench-sizes", "LIST", "sizes of generated payloads, such as 64,1500" },
    { BENCH_FLAG(DATA), "bench-data", "LIST", "some of random,text,near-miss,capture" },
    { BENCH_FLAG(ALL_LITERALS), "bench-all-literals", NULL, "take the literals of every buffer" },
    { BENCH_FLAG(REPEATS), "bench-repeats", "N", "time each matcher N times on each case" },
    { BENCH_FLAG(SECONDS), "bench-seconds", "S", "the time for one matcher on one case" },
    { BENCH_FLAG(BYTES), "bench-bytes", "SIZE", "the size of each data set" },
    { BENCH_FLAG(JSON), "json", "[FILE]", "write the benchmark's results as JSON" },
    { BENCH_FLAG(CSV), "csv", "FILE", "as CSV" },
    { BENCH_FLAG(PLOT), "plot", "FILE", "as an SVG plot" },
    { FLAG_DUMP_CONFIG, "dump-config", NULL, "print the settings in force" },
    { FLAG_LIST_SETTINGS, "list-settings", NULL, "describe every setting" },
    { FLAG_LIST_KEYWORDS, "list-keywords", NULL, "describe every rule keyword" },
    { FLAG_BUILD_INFO, "build-info", NULL, "print how this program was built" },
    { 'V', "version", NULL, "print the version" },
    { 'h', "help", NULL, "print this text" },
};

const size_t nidsd_flag_count = NIDSD_COUNT_OF(nidsd_known_flags);
_Static_assert(NIDSD_COUNT_OF(nidsd_known_flags) <= NIDSD_MAX_FLAGS, "too many flags");

void nidsd_flags_help(FILE *out)
{
    fputs("Usage: nidsd -r CAPTURE [-S RULES] [-l DIR] [OPTION]... [FILTER]\n"
          "       nidsd -i IFACE [--inline PEER] [-S RULES] [-l DIR] [OPTION]... [FILTER]\n"
          "       nidsd --bench [-S RULES] [-r CAPTURE]... [OPTION]...\n"
          "       nidsd --report LOGDIR [--report-file FILE]\n"
          "Inspects traffic against rules in Suricata's or Snort's language.\n\n",
          out);
    for (const struct nidsd_flag *flag = nidsd_known_flags;
         flag < nidsd_known_flags + nidsd_flag_count; flag++) {
        int width = fprintf(out, "  ");
        if (flag->id <= UCHAR_MAX)
            width += fprintf(out, "-%c%s", flag->id, flag->name ? ", " : "");
        if (flag->name)
            width += fprintf(out, "--%s", flag->name);
        if (flag->argument)
            width += fprintf(out, "%s%s", flag->argument[1] == '=' ? "" : " ", flag->argument);
        if (width >= 25) {
            fputc('\n', out);
            width = 0;
        }
        fprintf(out, "%*s%s\n", 25 - width, "", flag->help);
    }
    fputs("\n-r, -i, -q, -S, -s and --set can be repeated. FILTER is a BPF expression.\n"
          "With no rules given, a starter set is used.\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage.\n",
          out);
}
