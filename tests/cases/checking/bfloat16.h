#include <stdint.h>

union float_bits {
    float real;
    uint32_t bits;
};

static inline uint16_t to_bfloat16(float value)
{
    uint32_t bits = (union float_bits){.real = value}.bits;
    return (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static inline float from_bfloat16(uint16_t value)
{
    return (union float_bits){.bits = (uint32_t)value << 16}.real;
}

static inline float rounded_to_bfloat16(float value)
{
    return from_bfloat16(to_bfloat16(value));
}
