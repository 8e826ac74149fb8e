/* Every setting that the program reads for itself, in the form of base/setting_table.h. */
#pragma once

/* clang-format off */
#define NIDSD_DAEMON_SETTINGS(X) \
    X(RULE_PATH, "default-rule-path", TEXT, ".", "", "The folder of the rule files") \
    X(RULE_FILES, "rule-files.N", TEXT, "", "", "Rule files, folders or patterns such as *.rules; unset, the starter set") \
    X(SCRIPT_FILES, "scripts.files.N", TEXT, "", "", "Policy scripts: names of shipped ones, or files, in default-rule-path unless the path is absolute") \
    X(STARTER_FALLBACK, "starter-rules-fallback", BOOL, "no", "", "If none of the rule files exists yet, start with the starter set instead of failing") \
    X(CLASSIFICATION_FILE, "classification-file", TEXT, "", "", "Classifications beyond the built-in ones; unset, a classification.config beside the rules or in /etc/suricata") \
    X(REFERENCE_FILE, "reference-config-file", TEXT, "", "", "The same for reference prefixes, and reference.config") \
    X(THRESHOLD_FILE, "threshold-file", TEXT, "", "", "Thresholds and suppressions") \
    X(LOG_DIR, "default-log-dir", TEXT, ".", "", "The folder of the logs") \
    X(DATA_DIR, "default-data-dir", TEXT, "", "", "The folder of saved datasets; unset, datasets in the log folder") \
    X(SAVE_INTERVAL, "datasets.save-interval", NUMBER, "60", "", "Seconds between a live sensor's saves of the sets that changed; 0 for only one, at the end") \
    X(GEOIP_DATABASE, "geoip-database", TEXT, "", "", "Countries for the geoip keyword, in MaxMind's format") \
    X(RUNMODE, "runmode", CHOICE, "autofp", "single|workers|autofp", "One thread; workers that each read their own queues; or a reader that feeds them. Unset, live capture chooses") \
    X(FILTER, "bpf-filter", TEXT, "", "", "Inspect only what this BPF expression matches") \
    X(SHARD, "shard", TEXT, "", "", "K/N: inspect only share K, from 1, of N shares of the flows") \
    X(OVERLOAD, "inline.overload", CHOICE, "block", "block|pass", "What an inline sensor does with the packets that it cannot keep up with") \
    X(PRIORITY, "threading.priority", TEXT, "", "", "A nice level from -20 to 19, or fifo:N or rr:N with N from 1 to 98") \
    X(AFFINITY, "threading.set-cpu-affinity", BOOL, "", "", "With yes, use the sets below; with no, pin no thread. Unset, several workers are pinned") \
    X(CPU_SETS, "threading.cpu-affinity.*.cpu.N", TEXT, "", "", "The cores of worker-cpu-set, receive-cpu-set or management-cpu-set: a number, a range or all") \
    X(CPU_SET_INTERFACE, "threading.cpu-affinity.*.interface", TEXT, "", "", "The interface of an item in worker-cpu-set's interface-specific-cpu-set") \
    X(CPU_SET_LOW, "threading.cpu-affinity.*.prio.low.N", TEXT, "", "", "Cores whose workers run at nice 2") \
    X(CPU_SET_MEDIUM, "threading.cpu-affinity.*.prio.medium.N", TEXT, "", "", "At nice 0") \
    X(CPU_SET_HIGH, "threading.cpu-affinity.*.prio.high.N", TEXT, "", "", "At nice -2") \
    X(CPU_SET_DEFAULT, "threading.cpu-affinity.*.prio.default", CHOICE, "medium", "low|medium|high", "Which of these the other workers get") \
    X(THREAD_RATIO, "threading.detect-thread-ratio", TEXT, "1", "", "Workers for each core, unless their number is given") \
    X(PROMETHEUS, "prometheus.enabled", BOOL, "no", "", "Serve a live sensor's metrics over HTTP") \
    X(PROMETHEUS_LISTEN, "prometheus.listen", TEXT, "127.0.0.1:19917", "", "Where, as [ADDRESS:]PORT; without an address, on loopback") \
    X(SOCKET, "unix-command.enabled", CHOICE, "auto", "no|yes|auto", "Whether a live sensor has a control socket; with yes, a failure to open it is a warning") \
    X(SOCKET_FILE, "unix-command.filename", TEXT, "nidsd-command.socket", "", "Its path; a name without a slash is in the log folder") \
    X(PID_FILE, "pid-file", TEXT, "", "", "With -D, where the sensor writes its process id") \
    X(USER, "run-as.user", TEXT, "", "", "The user, by name or number, to become once capture is open") \
    X(GROUP, "run-as.group", TEXT, "", "", "The group; unset, the user's own") \
    X(REOPEN_LINKS, "run-as.reopen-links", BOOL, "yes", "", "Keep the capabilities that it takes to open an interface again") \
    X(UMASK, "umask", TEXT, "", "", "An octal mask that narrows the modes of new files; unset, the inherited one") \
    X(MESSAGE_FILE, "logging.outputs.N.file.filename", TEXT, "nidsd.log", "", "With -D, the file in the log folder that takes the messages") \
    X(MESSAGE_FILE_ENABLED, "logging.outputs.N.file.enabled", BOOL, "yes", "", "With no, they go to the default file") \
    X(STATS, "stats.enabled", BOOL, "yes", "", "Write stats records") \
    X(STATS_INTERVAL, "stats.interval", NUMBER, "8", "", "Seconds between them; 0 for only one, at the end")
/* clang-format on */
