/* The settings that every back end with a list of interfaces has. The daemon reads them by name. */
#pragma once

/* clang-format off */
#define NIDSD_PORT_SETTINGS(X, BACK_END, list) \
    X(BACK_END##_INTERFACE, list ".N.interface", TEXT, "", "", "An interface, or default for all that have no item") \
    X(BACK_END##_THREADS, list ".N.threads", TEXT, "auto", "", "How many workers read it") \
    X(BACK_END##_COPY_MODE, list ".N.copy-mode", CHOICE, "none", "none|tap|ips", "Forward to copy-iface: everything, or what the rules allow") \
    X(BACK_END##_COPY_IFACE, list ".N.copy-iface", TEXT, "", "", "The other interface of the pair") \
    X(BACK_END##_FILTER, list ".N.bpf-filter", TEXT, "", "", "Inspect only what this expression matches") \
    X(BACK_END##_CHECKSUM_CHECKS, list ".N.checksum-checks", TEXT, "auto", "", "With no, checksums of its frames are not verified")
/* clang-format on */
