#include "core/base/size.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char units[] = "KMGT";

bool hone_size_parse(const char *text, uint64_t *bytes)
{
    char *end;
    double size = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    size = ldexp(size, unit ? 10 * (int)(unit - units + 1) : 0);
    if (end == text || end[unit != NULL] || !(size >= 0 && size < (double)INT64_MAX))
        return false;
    *bytes = (uint64_t)size;
    return true;
}

struct hone_size_label hone_size_label(uint64_t bytes)
{
    struct hone_size_label label;
    int power = 0;
    while (units[power] && bytes >> 10 * (power + 1))
        power++;
    if (power)
        snprintf(label.text, sizeof label.text, "%.4g %ciB", ldexp((double)bytes, -10 * power), units[power - 1]);
    else
        snprintf(label.text, sizeof label.text, "%u bytes", (unsigned)bytes);
    return label;
}
