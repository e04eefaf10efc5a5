#ifndef HONE_BACKENDS_COMMON_OPERANDS_H
#define HONE_BACKENDS_COMMON_OPERANDS_H

#include "backends/device.h"

/* The size of what a kernel receives. */
static inline uint64_t hone_operand_bytes(const struct hone_operand *operand)
{
    return operand->kind == HONE_OPERAND_BUFFER ? sizeof(void *) : operand->bytes;
}

/* Fails with HONE_FAULT_REFUSED unless the operands match the kernel's known arguments in number and size, and none is
 * local memory. For the APIs that do not check a launch's arguments themselves. */
bool hone_operands_fit(const struct hone_kernel_info *info, const struct hone_operand *operands, uint32_t count,
                       struct hone_error *error);

#endif
