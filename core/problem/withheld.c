#include "core/problem/withheld.h"

#include <stdio.h>
#include <string.h>

/* A call of this macro with too many arguments is an error to every compiler, and its message names the macro. NVRTC
 * lets a source suppress that error, but not the one for a __has_include of a number, which therefore follows. */
#define TRAP "hone_value_%u_is_withheld"

/* Clang names the macro only in a note, which some OpenCL drivers leave out of the log. */
static bool has_nameless_error(const char *log)
{
    return strstr(log, "too many arguments provided to function-like macro") || strstr(log, "expected a file name");
}

struct hone_withheld hone_withheld_of(const struct hone_problem *problem)
{
    struct hone_withheld withheld = {0};
    for (uint32_t d = 0; d < problem->layout.parameter_count; d++)
        withheld.count += withheld.dimensions[d] = problem->seems_unused[d];
    return withheld;
}

void hone_define_as_error(const char *name, size_t length, const char *trap, struct hone_bytes *text)
{
    hone_bytes_printf(text, "#define %s()\n#define %.*s %s(0, 0) __has_include(0)\n", trap, (int)length, name, trap);
}

void hone_withheld_define(const struct hone_layout *layout, uint32_t d, struct hone_bytes *text)
{
    char trap[sizeof TRAP + 10];
    snprintf(trap, sizeof trap, TRAP, d);
    hone_define_as_error(layout->dimensions[d].name, strlen(layout->dimensions[d].name), trap, text);
}

/* Stops withholding what the log asks for, and returns whether it asks for anything. */
static bool release_asked(struct hone_withheld *withheld, const struct hone_layout *layout, const char *log)
{
    bool is_asked = false;
    for (uint32_t d = 0; *log && d < layout->parameter_count; d++) {
        char trap[sizeof TRAP + 10];
        snprintf(trap, sizeof trap, TRAP, d);
        if (strstr(log, trap)) {
            is_asked = true;
            withheld->count -= withheld->dimensions[d];
            withheld->dimensions[d] = false;
        }
    }
    if (is_asked || !has_nameless_error(log))
        return is_asked;
    *withheld = (struct hone_withheld){0};
    return true;
}

bool hone_withheld_is_missed(struct hone_withheld *withheld, const struct hone_layout *layout,
                             const struct hone_binary *binary, uint32_t *count)
{
    if (*count && release_asked(withheld, layout, hone_bytes_text(&binary->log)) && withheld->count < *count)
        return true;
    *count = 0;
    return false;
}
