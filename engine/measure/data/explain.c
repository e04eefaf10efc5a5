#include "engine/measure/data/explain.h"

#include <inttypes.h>
#include <string.h>

void hone_scalar_format(enum hone_type_kind kind, const void *scalar, struct hone_bytes *text)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    struct hone_value value = hone_scalar_load(kind, scalar);
    uint64_t words[2] = {0};
    memcpy(words, scalar, traits->bytes);
    if (traits->is_float)
        hone_bytes_printf(text, "%.*g", kind == HONE_TYPE_FLOAT64 ? 17 : kind == HONE_TYPE_FLOAT32 ? 9 : 5, value.real);
    else if (kind != HONE_TYPE_BOOL && value.kind != HONE_VALUE_FLOAT)
        hone_bytes_printf(text, "%" PRId64, value.integer);
    else if (!words[1])
        hone_bytes_printf(text, "%" PRIu64, words[0]);
    else
        hone_bytes_printf(text, "0x%" PRIx64 "%016" PRIx64, words[1], words[0]);
}

bool hone_explain_difference(struct hone_builtins *builtins, const char *name, struct hone_series actual,
                             const struct hone_content *right, const char *verb, struct hone_found found,
                             struct hone_bytes *message, struct hone_error *error)
{
    struct hone_pattern is, should;
    uint64_t width = hone_scalar_bytes(actual.type), lanes = actual.type.lanes, offset = found.first * width;
    struct hone_address at = {actual.address.buffer, actual.address.offset + offset};
    if (!hone_builtins_download(builtins, &is, at, width, error) ||
        !hone_builtins_download_content(builtins, &should, right, actual.type, found.first, 1, error))
        return false;
    hone_bytes_printf(message, "%s[%" PRIu64 "]", name, found.first / lanes);
    if (actual.type.roles == HONE_LANES_COMPLEX)
        hone_bytes_puts(message, found.first % lanes ? ".imag" : ".real");
    else if (lanes > 1)
        hone_bytes_printf(message, " %s %" PRIu64, actual.type.kind == HONE_TYPE_OTHER ? "byte" : "lane",
                          found.first % lanes);
    hone_bytes_puts(message, " is ");
    hone_scalar_format(actual.type.kind, &is, message);
    hone_bytes_printf(message, ", %s ", verb);
    hone_scalar_format(actual.type.kind, &should, message);
    hone_bytes_printf(message, "; %" PRIu64 " of %" PRIu64 " values differ%s", found.count,
                      hone_value_count(actual.type, actual.count), found.count == 1 ? "s" : "");
    return true;
}
