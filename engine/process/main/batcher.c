#include "engine/process/main/batcher.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "backends/common/elf.h"
#include "engine/process/main/batch_log.h"
#include "engine/process/main/opened_files.h"

enum {
    AUDIT_GROWTH = 8,
    MOST_LOADED_BYTES = 32 << 20, /* the device loads all members' arrays to run one */
};

/* The sources of one call of the compiler. The control, if any, is the last, and is not offered. */
struct batch {
    const struct hone_source *members[HONE_MOST_BATCHED + 1];
    struct hone_offered_source *offered[HONE_MOST_BATCHED];
    uint32_t count, offered_count;
    struct hone_digest key;
};

static bool compile(const struct hone_compile_call *call, const struct hone_source *source, struct hone_binary *binary,
                    struct hone_error *error)
{
    return hone_compile_noting_files(call->compiler, source, &call->target, binary, error);
}

static bool compile_alone(struct hone_compile_call *call, struct hone_offered_source *offered, struct hone_error *error)
{
    call->report = HONE_REPORT_ALONE;
    offered->fate = HONE_SOURCE_DONE;
    if (!compile(call, &offered->source, &offered->binary, error))
        return false;
    hone_compiler_digest(call->compiler, &offered->binary);
    return hone_binary_check_refusal(&offered->binary, error);
}

void hone_batcher_offer_control(struct hone_batcher *batcher, const struct hone_offered_source *offered)
{
    if (offered->fate != HONE_SOURCE_DONE || !offered->binary.compiled || offered->binary.is_batched)
        return;
    hone_bytes_truncate(&batcher->control, 0);
    hone_put_source(&batcher->control, &offered->source);
    batcher->control_instructions = offered->binary.instructions;
}

/* Every core may have a compiler, and each makes a header of its own. */
static bool has_room_to_precompile(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize / HONE_MOST_PRECOMPILED_BYTES >= (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static bool probe(const struct hone_batcher *batcher, struct hone_compile_call *call, struct hone_error *error)
{
    const struct hone_source *source = &call->sources[0]->source;
    struct hone_source shared = hone_batch_join(&batcher->form, &source, 0, call->arena);
    struct hone_binary binary = {0};
    bool done = compile(call, &shared, &binary, error);
    call->report = binary.compiled ? HONE_REPORT_PROBE : HONE_REPORT_UNFIT;
    hone_binary_free(&binary);
    return done;
}

/* The offered sources that can be joined with `like`. */
static struct batch gather(const struct hone_batcher *batcher, const struct hone_compile_call *call,
                           const struct hone_source *like)
{
    struct batch batch = {.key = hone_batch_key(&batcher->form, like)};
    for (uint32_t i = 0; i < call->count; i++) {
        if (hone_digest_equal(hone_batch_key(&batcher->form, &call->sources[i]->source), batch.key)) {
            batch.offered[batch.offered_count++] = call->sources[i];
            batch.members[batch.count++] = &call->sources[i]->source;
        }
    }
    return batch;
}

/* Empty if there is no control, or nothing to join it with. */
static struct batch gather_with_control(const struct hone_batcher *batcher, const struct hone_compile_call *call)
{
    if (!batcher->control.size)
        return (struct batch){0};
    struct hone_source *control = hone_arena_duplicate(call->arena, &call->sources[0]->source, 1, sizeof *control);
    hone_get_source(&(struct hone_reader){batcher->control.data, batcher->control.size, false}, call->arena, control);
    struct batch batch = gather(batcher, call, control);
    if (batch.count)
        batch.members[batch.count++] = control;
    return batch;
}

static uint64_t loaded_bytes(const struct hone_bytes *image)
{
    uint64_t bytes = 0;
    struct hone_elf_section section;
    for (size_t number = 0; hone_elf_section_at(image, number, &section); number++)
        bytes += section.header.sh_flags & SHF_ALLOC ? section.header.sh_size : 0;
    return bytes;
}

static void split(const struct hone_compile_call *call, const struct batch *batch, const struct hone_binary *joined,
                  struct hone_binary *parts)
{
    uint32_t next_symbol = 0;
    for (uint32_t m = 0; m < batch->count; m++)
        next_symbol += batch->members[m]->kernel_count;
    for (uint32_t m = 0, next_kernel = 0; m < batch->count; m++) {
        hone_binary_copy(joined, &parts[m]);
        parts[m].is_batched = true;
        hone_bytes_truncate(&parts[m].log, 0);
        hone_bytes_truncate(&parts[m].names, 0);
        hone_bytes_truncate(&parts[m].signatures, 0);
        for (uint32_t i = 0; i < batch->members[m]->kernel_count + batch->members[m]->symbol_count; i++) {
            const char *name =
                hone_binary_name(joined, i < batch->members[m]->kernel_count ? next_kernel++ : next_symbol++);
            hone_bytes_append(&parts[m].names, name, strlen(name) + 1);
            const struct hone_signature *signature = hone_signatures_find(&joined->signatures, name, call->arena);
            if (signature)
                hone_signatures_add(&parts[m].signatures, name, *signature);
        }
        hone_compiler_digest(call->compiler, &parts[m]);
    }
    hone_batch_log_share(hone_bytes_text(&joined->log), parts, batch->count);
}

static void take_success(struct hone_batcher *batcher, struct hone_compile_call *call, const struct batch *batch,
                         const struct hone_binary *joined)
{
    struct hone_binary parts[HONE_MOST_BATCHED + 1] = {0};
    split(call, batch, joined, parts);
    bool is_audit = batch->count > batch->offered_count;
    bool differs =
        hone_batch_has_constructors(joined) ||
        (is_audit && !hone_digest_equal(parts[batch->count - 1].instructions, batcher->control_instructions));
    call->report = differs ? HONE_REPORT_UNFIT : HONE_REPORT_BATCH;
    for (uint32_t m = 0; m < batch->count; m++) {
        if (differs || m == batch->offered_count) {
            hone_binary_free(&parts[m]);
        } else {
            batch->offered[m]->binary = parts[m];
            batch->offered[m]->fate = HONE_SOURCE_DONE;
        }
    }
    batcher->batches++;
    if (is_audit) {
        batcher->next_audit = AUDIT_GROWTH * batcher->batches;
        hone_bytes_truncate(&batcher->control, 0);
    }
}

/* The control compiles alone, so an error that names it is the batch's fault, as is one that names nobody. */
static void take_failure(struct hone_compile_call *call, const struct batch *batch, const struct hone_binary *joined)
{
    uint64_t culprits = hone_batch_log_culprits(hone_bytes_text(&joined->log));
    bool is_explained = culprits && !(culprits >> batch->offered_count);
    call->report = is_explained ? HONE_REPORT_REJECTED_MEMBERS : HONE_REPORT_REJECTED_BATCH;
    for (uint32_t m = 0; m < batch->offered_count; m++)
        if (!is_explained || culprits >> m & 1)
            batch->offered[m]->fate = HONE_SOURCE_APART;
}

/* A process keeps one precompiled header. Returns whether it serves this batch, or is to be made with it. */
static bool precompiles(struct hone_batcher *batcher, const struct hone_compile_call *call, const struct batch *batch)
{
    if (!batch->count || batcher->form.is_offline)
        return false;
    if (batcher->precompiled)
        return hone_digest_equal(batch->key, batcher->precompiled_key) && access(batcher->precompiled, R_OK) == 0;
    if (!batcher->form.preamble.size || !has_room_to_precompile(call->target.scratch))
        return false;
    batcher->precompiled = hone_format("%s/hone_batch.pch", call->target.scratch);
    batcher->precompiled_key = batch->key;
    return true;
}

static bool compile_batch(struct hone_batcher *batcher, struct hone_compile_call *call, struct hone_error *error)
{
    bool is_audit = batcher->batches >= batcher->next_audit, had_precompiled = batcher->precompiled;
    struct batch batch =
        is_audit ? gather_with_control(batcher, call) : gather(batcher, call, &call->sources[0]->source);
    call->target.precompiled = precompiles(batcher, call, &batch) ? batcher->precompiled : NULL;
    if (batch.offered_count < 2 && !call->target.precompiled)
        return compile_alone(call, call->sources[0], error);

    struct hone_source source = hone_batch_join(&batcher->form, batch.members, batch.count, call->arena);
    struct hone_binary joined = {0}, *inputs = &batcher->precompiled_inputs;
    bool done = compile(call, &source, &joined, error);
    if (call->target.precompiled) {
        const struct hone_binary *from = had_precompiled ? inputs : &joined;
        struct hone_binary *to = had_precompiled ? &joined : inputs;
        hone_bytes_append(&to->dependencies, from->dependencies.data, from->dependencies.size);
        to->is_untracked |= from->is_untracked;
    }
    if (done && joined.compiled && loaded_bytes(&joined.image) <= MOST_LOADED_BYTES)
        take_success(batcher, call, &batch, &joined);
    else if (done)
        take_failure(call, &batch, &joined);
    hone_binary_free(&joined);
    return done;
}

bool hone_batcher_compile(struct hone_batcher *batcher, struct hone_compile_call *call, struct hone_error *error)
{
    if (call->mode < HONE_COMPILE_PROBE)
        return compile_alone(call, call->sources[0], error);
    call->report = HONE_REPORT_UNFIT;
    if (!hone_batch_form_prepare(&call->sources[0]->source, &batcher->form))
        return true;
    return call->mode == HONE_COMPILE_PROBE ? probe(batcher, call, error) : compile_batch(batcher, call, error);
}
