/* The arguments that compiled kernels take. A compiler module reads them from what it has made, and they travel with
 * the binary, so no device is needed to know them. */
#ifndef HONE_CORE_PROBLEM_SIGNATURE_H
#define HONE_CORE_PROBLEM_SIGNATURE_H

#include "core/base/bytes.h"

enum hone_operand_kind {
    HONE_OPERAND_BUFFER, /* a pointer */
    HONE_OPERAND_INTEGER,
    HONE_OPERAND_FLOAT,
    HONE_OPERAND_BYTES, /* a vector or struct by value; in a signature also "not known" */
    HONE_OPERAND_LOCAL, /* OpenCL's local memory */
};

struct hone_formal {
    enum hone_operand_kind kind;
    uint32_t bytes;  /* 0 if it is not known */
    uint32_t offset; /* in a packed list of the arguments; only for a GPU's kernel */
};

struct hone_signature {
    uint32_t count;
    struct hone_formal *formals;
};

void hone_signatures_add(struct hone_bytes *signatures, const char *lowered_name, struct hone_signature signature);

/* The copy lives in `arena`. NULL if the compiler could not tell that kernel's arguments. */
const struct hone_signature *hone_signatures_find(const struct hone_bytes *signatures, const char *lowered_name,
                                                  struct hone_arena *arena);

#endif
