/* Problem files carry options for nvcc, NVRTC or hipcc, and may run on either vendor. */
#include <string.h>

#include "backends/gpu/rtc.h"

enum form {
    FLAG,         /* stands alone */
    PREFIX,       /* starts the word */
    VALUED,       /* has a value, after = or as the next word */
    SEPARATE,     /* likewise, and the compiler takes the value only as a word of its own */
    ARCHITECTURE, /* likewise, and the device decides */
};

#define KEEP ""
#define DROP NULL

/* What is not listed goes to the compiler as it is. The spelling of a VALUED option is put in front of its value. */
static const struct rule {
    enum form form;
    const char *names[5];
    const char *spellings[HONE_VENDOR_COUNT];
} rules[] = {
    {ARCHITECTURE, {"-arch", "--gpu-architecture", "--offload-arch", "--amdgpu-target"}, {DROP, DROP}},
    {ARCHITECTURE, {"-gencode", "--generate-code", "-code", "--gpu-code"}, {DROP, DROP}},
    {VALUED, {"-Xcompiler", "--compiler-options", "-ccbin", "--compiler-bindir", "-Xlinker"}, {DROP, DROP}},
    {VALUED, {"-Xptxas", "--ptxas-options"}, {"--ptxas-options=", DROP}},
    {VALUED, {"-maxrregcount", "--maxrregcount"}, {"--maxrregcount=", DROP}},
    {VALUED, {"-std", "--std"}, {"--std=", "-std="}},
    {VALUED, {"-I", "--include-path"}, {"-I", "-I"}},
    {VALUED, {"-isystem"}, {"-I", "-isystem"}},
    {VALUED, {"-D", "--define-macro"}, {"-D", "-D"}},
    {VALUED, {"-U", "--undefine-macro"}, {"-U", "-U"}},
    {VALUED, {"-include", "--pre-include"}, {"--pre-include=", "--include="}},
    {VALUED, {"-ftz", "--ftz"}, {"--ftz=", DROP}},
    {VALUED, {"-fmad", "--fmad"}, {"--fmad=", DROP}},
    {VALUED, {"-prec-div", "--prec-div"}, {"--prec-div=", DROP}},
    {VALUED, {"-prec-sqrt", "--prec-sqrt"}, {"--prec-sqrt=", DROP}},
    {VALUED, {"-diag-suppress", "--diag-suppress"}, {"--diag-suppress=", DROP}},
    {SEPARATE, {"-mllvm"}, {DROP, "-mllvm"}},
    {FLAG, {"-use_fast_math", "--use_fast_math", "-ffast-math"}, {"--use_fast_math", "-ffast-math"}},
    {FLAG, {"-lineinfo", "--generate-line-info"}, {"-lineinfo", "-gline-tables-only"}},
    {FLAG, {"-G", "--device-debug"}, {"-G", "-g"}},
    {FLAG, {"-O0", "-O1", "-O2", "-O3", "-Ofast"}, {DROP, KEEP}}, /* nvcc applies these to host code only */
    {FLAG, {"-g", "-Wall", "-Wextra", "-munsafe-fp-atomics"}, {DROP, KEEP}},
    {FLAG, {"-restrict", "--restrict", "-extra-device-vectorization", "--extra-device-vectorization"}, {KEEP, DROP}},
    {FLAG,
     {"-default-device", "--device-as-default-execution-space", "-device-int128", "--device-int128"},
     {DROP, DROP}},
    {FLAG, {"-c", "-cubin", "--cubin", "-m64", "-fPIC"}, {DROP, DROP}},
    {FLAG, {"-extended-lambda", "--extended-lambda", "-Wno-deprecated-gpu-targets"}, {DROP, DROP}},
    {PREFIX, {"--expt-", "-expt-", "-L", "-lcu"}, {DROP, DROP}},
};

/* Sets `rest` to what follows the option's name in `word`. */
static const struct rule *find_rule(const char *word, const char **rest)
{
    for (const struct rule *rule = rules; rule < rules + HONE_COUNT_OF(rules); rule++)
        for (size_t i = 0; i < HONE_COUNT_OF(rule->names) && rule->names[i]; i++) {
            if (!hone_starts_with(word, rule->names[i]))
                continue;
            *rest = word + strlen(rule->names[i]);
            if (!**rest || rule->form == PREFIX || (rule->form != FLAG && **rest == '='))
                return rule;
        }
    return NULL;
}

void hone_rtc_translate_options(const struct hone_source *source, const struct hone_target *target,
                                enum hone_vendor vendor, struct hone_words *options, struct hone_words *architectures)
{
    struct hone_words given = {0};
    hone_words_add_options(&given, source, target);
    for (size_t i = 0; i < given.count; i++) {
        const char *word = given.items[i], *rest, *value = "";
        const struct rule *rule = find_rule(word, &rest);
        if (rule && rule->form != FLAG && rule->form != PREFIX) {
            if (*rest || i + 1 < given.count)
                value = *rest ? rest + 1 : given.items[++i];
            if (rule->form == ARCHITECTURE)
                hone_words_add(architectures, value);
        }
        const char *spelling = rule ? rule->spellings[vendor] : KEEP;
        if (spelling && rule && rule->form == SEPARATE) {
            hone_words_add(options, spelling);
            hone_words_add(options, value);
        } else if (spelling) {
            hone_words_add(options, *spelling ? hone_arena_format(&given.arena, "%s%s", spelling, value) : word);
        }
    }
    hone_words_free(&given);
}
