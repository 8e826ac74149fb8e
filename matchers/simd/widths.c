/* The simd matcher at each width of vector, and at the widest that the processor has. */
#include "matchers/simd/simd.h"

extern const struct nidsd_matcher_ops nidsd_matcher_simd_avx512, nidsd_matcher_simd_avx2,
    nidsd_matcher_simd_portable;

#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
#define X86(function) (function)
#else
#define HAS(feature) false
#define X86(function) NULL
#endif

static bool has_avx2(void)
{
    return HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt");
}

static bool has_avx512(void)
{
    return has_avx2() && HAS("avx512bw") && HAS("avx512vl") && HAS("avx512vbmi") &&
           HAS("avx512vbmi2");
}

static struct nidsd_matcher *build_avx512(const struct nidsd_pattern *patterns, size_t count,
                                          struct nidsd_error *err)
{
    struct nidsd_simd_filters filters = { X86(nidsd_simd_filter_avx512),
                                          X86(nidsd_simd_short_filter_avx512), .short_length = 64 };
    return nidsd_simd_build(&nidsd_matcher_simd_avx512, filters, patterns, count, err);
}

static struct nidsd_matcher *build_avx2(const struct nidsd_pattern *patterns, size_t count,
                                        struct nidsd_error *err)
{
    struct nidsd_simd_filters filters = { X86(nidsd_simd_filter_avx2),
                                          X86(nidsd_simd_short_filter_avx2), .short_length = 32 };
    return nidsd_simd_build(&nidsd_matcher_simd_avx2, filters, patterns, count, err);
}

static struct nidsd_matcher *build_portable(const struct nidsd_pattern *patterns, size_t count,
                                            struct nidsd_error *err)
{
    struct nidsd_simd_filters filters = { nidsd_simd_filter_portable };
    return nidsd_simd_build(&nidsd_matcher_simd_portable, filters, patterns, count, err);
}

static struct nidsd_matcher *build_widest(const struct nidsd_pattern *patterns, size_t count,
                                          struct nidsd_error *err)
{
    if (has_avx512())
        return build_avx512(patterns, count, err);
    return has_avx2() ? build_avx2(patterns, count, err) : build_portable(patterns, count, err);
}

const struct nidsd_matcher_ops nidsd_matcher_simd = { .names = "simd", .build = build_widest };

const struct nidsd_matcher_ops nidsd_matcher_simd_avx512 = {
    .names = "simd-avx512",
    .is_available = has_avx512,
    .build = build_avx512,
    .free = nidsd_simd_free,
    .scan = nidsd_simd_scan,
};

const struct nidsd_matcher_ops nidsd_matcher_simd_avx2 = {
    .names = "simd-avx2",
    .is_available = has_avx2,
    .build = build_avx2,
    .free = nidsd_simd_free,
    .scan = nidsd_simd_scan,
};

const struct nidsd_matcher_ops nidsd_matcher_simd_portable = {
    .names = "simd-portable",
    .build = build_portable,
    .free = nidsd_simd_free,
    .scan = nidsd_simd_scan,
};
