/* A cubin's instructions. NVIDIA does not document their encoding; it is as cuobjdump shows it for sm_75 to sm_120.
 *
 * An instruction's first word has the operation in bits 0 to 8, and the form of its operands in bits 9 to 11. */
#ifndef HONE_BACKENDS_CUDA_INSTRUCTIONS_H
#define HONE_BACKENDS_CUDA_INSTRUCTIONS_H

#include <elf.h>

#include "core/base/bytes.h"

enum {
    HONE_INSTRUCTION_BYTES = 16,
    HONE_LOAD_CONSTANT = 0xb82,
    HONE_LOAD_CONSTANT_UNIFORM = 0x7ac,
    HONE_LOAD_CONSTANT_UNIFORM_INDEXED = 0xabb,
    HONE_ZERO_REGISTER = 0xff,
    HONE_VARIABLES_BANK = 3, /* __constant__ variables */
    HONE_ADDRESSES_BANK = 4, /* the addresses of __device__ variables and strings */
};

static inline uint64_t hone_bit_field(uint64_t word, unsigned first, unsigned count)
{
    return word >> first & ((UINT64_C(1) << count) - 1);
}

static inline bool hone_reads_bank(uint64_t word, unsigned bank)
{
    return (hone_bit_field(word, 9, 3) == 3 || hone_bit_field(word, 9, 3) == 5) && hone_bit_field(word, 54, 5) == bank;
}

/* Whether it reads the bank at a place that a register gives. */
static inline bool hone_indexes_bank(uint64_t word, unsigned bank)
{
    uint64_t opcode = hone_bit_field(word, 0, 12);
    return hone_reads_bank(word, bank) && (opcode == HONE_LOAD_CONSTANT_UNIFORM_INDEXED ||
                                           ((opcode == HONE_LOAD_CONSTANT || opcode == HONE_LOAD_CONSTANT_UNIFORM) &&
                                            hone_bit_field(word, 24, 8) != HONE_ZERO_REGISTER));
}

/* The byte of its bank that an instruction reads, to within a word of 4. */
static inline uint64_t hone_bank_offset(uint64_t word)
{
    return hone_bit_field(word, 0, 12) == HONE_LOAD_CONSTANT_UNIFORM ? hone_bit_field(word, 37, 17)
                                                                     : hone_bit_field(word, 38, 16);
}

/* The cubins of CUDA 13 have the architecture in the second byte of their flags, and earlier ones in the first. */
static inline bool hone_has_known_encoding(const struct hone_bytes *image)
{
    enum {
        FIRST_KNOWN_ARCHITECTURE = 70,
        LAST_KNOWN_ARCHITECTURE = 121,
    };
    Elf64_Ehdr header;
    hone_get_raw(&(struct hone_reader){.data = image->data, .left = image->size}, &header, sizeof header);
    uint64_t architecture = hone_bit_field(header.e_flags, header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0, 8);
    return architecture >= FIRST_KNOWN_ARCHITECTURE && architecture <= LAST_KNOWN_ARCHITECTURE;
}

#endif
