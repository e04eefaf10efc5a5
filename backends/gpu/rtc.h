/* NVRTC and hiprtc are one API under two prefixes. rtc.c is compiled once for each, with a header that defines
 *
 *     RTC(Name), RTC_RESULT(NAME)       a function or type, and a result code
 *     RTC_IMAGE, RTC_IMAGE_SIZE         the calls that give what a device loads
 *     RTC_HAS_PTX                       defined if it gives the PTX of that too
 *     RTC_LOWERS_NAMES                  whether it can lower every expression that gives an address
 *     RTC_NEEDS_LINK                    a pattern for the undefined symbols that a driver does not supply
 *
 * and is linked with the vendor's definitions of what is declared here. */
#ifndef HONE_BACKENDS_GPU_RTC_H
#define HONE_BACKENDS_GPU_RTC_H

#include "backends/gpu/names.h"
#include "backends/gpu/options.h"

bool hone_rtc_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                      struct hone_error *error);

/* Checks the architecture and adds all options. */
bool hone_rtc_prepare(const struct hone_source *source, const struct hone_target *target, struct hone_words *options,
                      struct hone_error *error);

/* Adds the vendor's libraries, folders of headers and variables. */
void hone_rtc_describe(struct hone_toolchain *toolchain);

const char *hone_rtc_prelude(enum hone_language language);

/* A source that was rejected with this log gets a second compile, with the headers of the node in place of the
 * compiler's own and the stand-ins, if the vendor's compiler can read those. They take several times as long. */
bool hone_rtc_may_need_system_headers(const char *log);
bool hone_rtc_use_system_headers(const struct hone_source *source, struct hone_scratch *scratch,
                                 struct hone_words *options, struct hone_error *error);

/* A header that is `stand_in` in the first compile, and the node's own in the second. */
#define HONE_STAND_IN(name, stand_in)                                                                          \
    {                                                                                                          \
        name, "#ifdef HONE_SYSTEM_HEADERS\n#include_next <" name ">\n#else\n#include <" stand_in ">\n#endif\n" \
    }

/* Headers that the vendor's compiler lacks, up to one without a name. */
extern const struct hone_header hone_rtc_stand_ins[];

#endif
