/* What commands compile for: the architecture of --arch, or else the first local device. */
#ifndef HONE_ENGINE_CLI_TARGET_H
#define HONE_ENGINE_CLI_TARGET_H

#include "core/problem/problem.h"
#include "engine/cli/options.h"
#include "io/problem/init/init.h"

/* With --arch `*devices` stays NULL. Else it gets the backend's devices, which the caller frees. */
const struct hone_backend *hone_choose_target(const struct hone_problem *problem, const struct hone_options *options,
                                              struct hone_device_info **devices, struct hone_error *error);

/* For the draft of a problem. It compiles for --arch, or else for a usual GPU. */
struct hone_init_request hone_draft_request(const char *source, const struct hone_options *options);

#endif
