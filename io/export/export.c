#include "io/export/export.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "io/store/merge.h"

extern const struct hone_export_format hone_csv_format, hone_t4_format, hone_kernel_tuner_format, hone_header_format,
    hone_defines_format, hone_flags_format;

const struct hone_export_format *const hone_export_formats[] = {
    &hone_csv_format,
    &hone_t4_format,
    &hone_kernel_tuner_format,
    &hone_header_format,
    &hone_defines_format,
    &hone_flags_format,
    NULL,
};

const struct hone_export_format *hone_export_format_named(const char *name, struct hone_error *error)
{
    for (const struct hone_export_format *const *format = hone_export_formats; name && *format; format++)
        if (strcasecmp(name, (*format)->name) == 0)
            return *format;
    struct hone_bytes names = {0};
    for (const struct hone_export_format *const *format = hone_export_formats; *format; format++)
        hone_bytes_printf(&names, "%s%s", names.size ? ", " : "", (*format)->name);
    if (name)
        hone_fail(error, HONE_FAULT_INPUT, "--format: there is no format '%s'; give one of %s", name, names.data);
    else
        hone_fail(error, HONE_FAULT_INPUT, "--format is missing; give one of %s", names.data);
    hone_bytes_free(&names);
    return NULL;
}

void hone_export_warn(struct hone_export *export, const char *format, ...)
{
    char line[sizeof((struct hone_error *)0)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    hone_bytes_printf(&export->warnings, "%s\n", line);
}

bool hone_export_write(const struct hone_export_format *format, struct hone_export *export, struct hone_error *error)
{
    if (!format->takes_one_workload && (export->assignment_count || export->arch || export->device))
        return hone_fail(error, HONE_FAULT_INPUT, "--%s is for the formats defines and flags; remove it, or choose one",
                         export->arch     ? "arch"
                         : export->device ? "device"
                                          : "set");
    if (!format->merges)
        return format->write(export, error);
    for (size_t i = 0; i < export->count; i++)
        if (export->sweeps[i]->state != HONE_STATE_COMPLETE)
            hone_export_warn(export, "%s: the sweep is unfinished (%s), so results may be missing", export->paths[i],
                             hone_state_names[export->sweeps[i]->state]);
    if (export->count == 1)
        return format->write(export, error);
    struct hone_sweep *merged = hone_sweeps_merge(export->sweeps, export->paths, export->count, export->judge, error);
    struct hone_export one = {&(const struct hone_sweep *){merged}, export->paths, 1, export->text,
                              .warnings = export->warnings};
    bool done = merged && format->write(&one, error);
    export->text = one.text;
    export->warnings = one.warnings;
    hone_sweep_destroy(merged);
    return done;
}
