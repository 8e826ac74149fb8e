/* Every setting that the program reads for itself, in the form of base/setting_table.h. */
#pragma once

/* clang-format off */
#define NIDSD_DAEMON_SETTINGS(X) \
    X(RULE_PATH, "default-rule-path", TEXT, ".", "", "The folder of the rule files") \
    X(RULE_FILES, "rule-files.N", TEXT, "", "", "Rule files, folders or patterns such as *.rules; unset, the starter set") \
    X(CLASSIFICATION_FILE, "classification-file", TEXT, "", "", "Classifications beyond the built-in ones; unset, a classification.config beside the rules or in /etc/suricata") \
    X(REFERENCE_FILE, "reference-config-file", TEXT, "", "", "The same for reference prefixes, and reference.config") \
    X(THRESHOLD_FILE, "threshold-file", TEXT, "", "", "Thresholds and suppressions") \
    X(LOG_DIR, "default-log-dir", TEXT, ".", "", "The folder of the logs") \
    X(RUNMODE, "runmode", CHOICE, "autofp", "single|workers|autofp", "One thread, or a reader and several workers") \
    X(STATS, "stats.enabled", BOOL, "yes", "", "Write stats records") \
    X(STATS_INTERVAL, "stats.interval", NUMBER, "8", "", "Seconds between them; 0 for only one, at the end")
/* clang-format on */
