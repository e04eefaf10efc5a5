/* A cubin's sections of attributes: .nv.info for the module, and .nv.info.K for each kernel. NVIDIA does not document
 * them; they are as cuobjdump shows them for sm_75 to sm_120. */
#ifndef HONE_BACKENDS_CUDA_ATTRIBUTES_H
#define HONE_BACKENDS_CUDA_ATTRIBUTES_H

#include "core/base/bytes.h"

enum hone_attribute_kind {
    HONE_ATTRIBUTE_PARAMETER_BANK = 0x0a,  /* starts with the number of a symbol */
    HONE_ATTRIBUTE_EXTERNS = 0x0f,         /* only the numbers of symbols, which relocations name too */
    HONE_ATTRIBUTE_PARAMETER = 0x17,       /* one for each argument */
    HONE_ATTRIBUTE_PARAMETER_BYTES = 0x19, /* its value is where the last argument ends */
    HONE_ATTRIBUTE_LARGE_PARAMETER = 0x45, /* for each argument instead, if together they have over 4 KiB */
};

struct hone_attribute {
    uint8_t format, kind;
    uint16_t value; /* or the size of what follows */
};

/* Steps through a section. `*rest` gets what follows the attribute. */
static inline bool hone_next_attribute(struct hone_reader *section, struct hone_attribute *attribute,
                                       struct hone_reader *rest)
{
    enum {
        FORMAT_SIZED = 4
    };
    hone_get_raw(section, attribute, sizeof *attribute);
    *rest = (struct hone_reader){section->data, attribute->format == FORMAT_SIZED ? attribute->value : 0, false};
    if (section->broken || rest->left > section->left)
        return false;
    section->data += rest->left;
    section->left -= rest->left;
    return true;
}

#endif
