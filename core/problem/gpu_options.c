#include "core/problem/gpu_options.h"

#include <string.h>

enum form {
    FLAG,         /* stands alone */
    PREFIX,       /* starts the word */
    VALUED,       /* has a value, after = or as the next word */
    SEPARATE,     /* likewise, and the compiler takes the value only as a word of its own */
    ARCHITECTURE, /* likewise, and the device decides */
};

#define KEEP ""
#define DROP NULL

/* What is not listed goes to the compiler as it is. The spelling of a VALUED option is put in front of its value.
 * The spellings are in the order of enum hone_gpu_compiler, and a lone DROP is for all. */
static const struct rule {
    enum form form;
    const char *names[5];
    const char *spellings[HONE_GPU_COMPILER_COUNT];
} rules[] = {
    {ARCHITECTURE, {"-arch", "--gpu-architecture", "--offload-arch", "--amdgpu-target"}, {DROP}},
    {ARCHITECTURE, {"-gencode", "--generate-code", "-code", "--gpu-code"}, {DROP}},
    {VALUED, {"-o", "--output-file", "-x", "-cudart", "--cudart"}, {DROP}},
    {VALUED, {"-Xcompiler", "--compiler-options"}, {DROP, DROP, "-Xcompiler=", DROP}},
    {VALUED, {"-ccbin", "--compiler-bindir"}, {DROP, DROP, "-ccbin=", DROP}},
    {SEPARATE, {"-Xlinker", "--linker-options"}, {DROP, DROP, "-Xlinker", "-Xlinker"}},
    {VALUED, {"-Xptxas", "--ptxas-options"}, {"--ptxas-options=", DROP, "--ptxas-options=", DROP}},
    {VALUED, {"-maxrregcount", "--maxrregcount"}, {"--maxrregcount=", DROP, "--maxrregcount=", DROP}},
    {VALUED, {"-std", "--std"}, {"--std=", "-std=", "--std=", "-std="}},
    {VALUED, {"-I", "--include-path"}, {"-I", "-I", "-I", "-I"}},
    {VALUED, {"-isystem"}, {"-I", "-isystem", "-isystem=", "-isystem"}},
    {VALUED, {"-D", "--define-macro"}, {"-D", "-D", "-D", "-D"}},
    {VALUED, {"-U", "--undefine-macro"}, {"-U", "-U", "-U", "-U"}},
    {VALUED, {"-include", "--pre-include"}, {"--pre-include=", "--include=", "--pre-include=", "--include="}},
    {VALUED, {"-ftz", "--ftz"}, {"--ftz=", DROP, "--ftz=", DROP}},
    {VALUED, {"-fmad", "--fmad"}, {"--fmad=", DROP, "--fmad=", DROP}},
    {VALUED, {"-prec-div", "--prec-div"}, {"--prec-div=", DROP, "--prec-div=", DROP}},
    {VALUED, {"-prec-sqrt", "--prec-sqrt"}, {"--prec-sqrt=", DROP, "--prec-sqrt=", DROP}},
    {VALUED, {"-diag-suppress", "--diag-suppress"}, {"--diag-suppress=", DROP, "--diag-suppress=", DROP}},
    {SEPARATE, {"-mllvm"}, {DROP, "-mllvm", DROP, "-mllvm"}},
    {FLAG,
     {"-use_fast_math", "--use_fast_math", "-ffast-math"},
     {"--use_fast_math", "-ffast-math", "--use_fast_math", "-ffast-math"}},
    {FLAG,
     {"-lineinfo", "--generate-line-info"},
     {"-lineinfo", "-gline-tables-only", "-lineinfo", "-gline-tables-only"}},
    {FLAG, {"-G", "--device-debug"}, {"-G", "-g", "-G", "-g"}},
    {FLAG, {"-O0", "-O1", "-O2", "-O3"}, {DROP, KEEP, KEEP, KEEP}}, /* nvcc applies these to host code only */
    {FLAG, {"-g", "-Wall", "-Wextra"}, {DROP, KEEP, KEEP, KEEP}},
    {FLAG, {"-Ofast", "-munsafe-fp-atomics"}, {DROP, KEEP, DROP, KEEP}},
    {FLAG,
     {"-restrict", "--restrict", "-extra-device-vectorization", "--extra-device-vectorization"},
     {KEEP, DROP, KEEP, DROP}},
    {FLAG, {"-default-device", "--device-as-default-execution-space", "-device-int128", "--device-int128"}, {DROP}},
    {FLAG, {"-c", "-cubin", "--cubin", "-m64", "-fPIC"}, {DROP}},
    {FLAG, {"-ptx", "--ptx", "-fatbin", "--fatbin", "-shared"}, {DROP}},
    {FLAG, {"-keep", "--keep", "-save-temps", "--save-temps"}, {DROP}},
    {FLAG, {"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler", "-MD", "-MMD", "-MP"}, {DROP}},
    {VALUED, {"-t", "--threads"}, {DROP}},
    {FLAG, {"-pthread"}, {DROP, DROP, KEEP, KEEP}},
    {FLAG, {"-dc", "--device-c"}, {KEEP, DROP, DROP, DROP}},
    {VALUED, {"-rdc", "--relocatable-device-code"}, {"-rdc=", DROP, "-rdc=", DROP}},
    {FLAG, {"-fgpu-rdc", "-fno-gpu-rdc", "--hip-link", "--genco", "--offload-compress"}, {DROP}},
    {FLAG, {"-extended-lambda", "--extended-lambda", "-Wno-deprecated-gpu-targets"}, {DROP}},
    {PREFIX, {"--expt-", "-expt-"}, {DROP}},
    {PREFIX, {"-idirafter"}, {DROP, DROP, "-isystem=", KEEP}},
    {PREFIX, {"-lcu"}, {DROP, DROP, KEEP, DROP}},
    {PREFIX, {"-lhip", "-lroc", "-lamdhip"}, {DROP, DROP, DROP, KEEP}},
    {PREFIX, {"-Wl,"}, {DROP, DROP, KEEP, KEEP}},
    {PREFIX, {"-L", "-l"}, {DROP, DROP, KEEP, KEEP}},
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

bool hone_gpu_option_takes_value(const char *word)
{
    const char *rest;
    const struct rule *rule = find_rule(word, &rest);
    return rule && rule->form != FLAG && rule->form != PREFIX && !*rest;
}

/* A makefile has them for the shell, as in -Xcompiler "-Wall -O3". */
static const char *without_quotes(const char *value, struct hone_arena *arena)
{
    size_t length = strlen(value);
    bool is_quoted = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
    return is_quoted ? hone_arena_strndup(arena, value + 1, length - 2) : value;
}

struct hone_gpu_options hone_gpu_options_translate(const char *const *given, size_t count,
                                                   enum hone_gpu_compiler compiler, struct hone_arena *arena)
{
    struct hone_gpu_options options = {hone_arena_alloc(arena, 2 * count + 1, sizeof *given),
                                       hone_arena_alloc(arena, count + 1, sizeof *given)};
    const char **words = options.words, **architectures = options.architectures;
    for (size_t i = 0; i < count; i++) {
        const char *word = given[i], *rest = "";
        const struct rule *rule = find_rule(word, &rest);
        const char *value = rule ? rest : "";
        if (rule && rule->form != FLAG && rule->form != PREFIX) {
            if (*rest || i + 1 < count)
                value = without_quotes(*rest ? rest + 1 : given[++i], arena);
            if (rule->form == ARCHITECTURE)
                *architectures++ = value;
        }
        const char *spelling = rule ? rule->spellings[compiler] : KEEP;
        if (spelling && strcmp(spelling, "--maxrregcount=") == 0 && strcmp(value, "0") == 0)
            continue; /* nvcc takes it for no limit, and NVRTC for the tightest */
        if (spelling && rule && rule->form == SEPARATE) {
            *words++ = spelling;
            *words++ = value;
        } else if (spelling) {
            *words++ = *spelling ? hone_arena_format(arena, "%s%s", spelling, value) : word;
        }
    }
    return options;
}

const char *hone_nvcc_escape_define(const char *word, struct hone_arena *arena)
{
    char *escaped = hone_arena_alloc(arena, 4 * strlen(word) + 1, 1), *end = escaped;
    for (const char *at = word; *at; at++) {
        at += *at == '\\' && at[-1] != '\\' && (at[1] == ',' || at[1] == '"');
        int backslashes = strchr(",\"", *at) ? 1 : strchr("$`", *at) ? 2 : *at == '\\' ? 3 : 0;
        while (backslashes--)
            *end++ = '\\';
        *end++ = *at;
    }
    return escaped;
}
