/* The kernel that only a problem with type parameters needs. engine/measure/builtins.h has its contract. */

FUNCTION u64 width_of(u64 form)
{
    return form == HONE_FORM_FLOAT64 ? 8 : form == HONE_FORM_FLOAT32 ? 4 : form >= HONE_FORM_HALF ? 2 : 1;
}

FUNCTION widest decode(u64 bits, u64 form)
{
    if (form == HONE_FORM_FLOAT64)
        return widest_of(bits);
    return form <= HONE_FORM_HALF ? float_of_short((u32)bits, form)
                                  : float_of((u32)bits << (form == HONE_FORM_BFLOAT16 ? 16 : 0));
}

/* The bits of a magnitude as a float. If it has to be rounded they are odd, so that rounding them again to a shorter
 * type gives what one rounding would. */
FUNCTION u32 odd_float_bits(widest size)
{
    float near = (float)size;
    u32 bits = bits_of(near) & 0x7FFFFFFF;
    return near == size ? bits : (bits - (near > size)) | 1;
}

FUNCTION u32 shift_to_even(u32 bits, u32 shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* `size` is the bits of a float that is neither negative nor NaN. */
FUNCTION u32 nearest_short(u32 size, u64 form)
{
    const short_format format = format_of(form);
    if (size < (128 - format.bias) << 23) { /* a sum with 2^23 is whole */
        float steps = float_of(size) * float_of((126 + format.bias + format.mantissa_bits) << 23);
        return bits_of(steps + 8388608.0f) & 0x7FFFFF;
    }
    u32 bits = shift_to_even(size - ((127 - format.bias) << 23), 23 - format.mantissa_bits);
    int may_be_infinite = form == HONE_FORM_HALF || (form == HONE_FORM_E5M2 && size == 0x7F800000);
    return LESSER(bits, format.largest + (may_be_infinite ? 1 : 0));
}

FUNCTION u64 encode(widest real, u64 form)
{
#ifdef HAS_DOUBLE
    if (form == HONE_FORM_FLOAT64) {
        double_bits both;
        both.real = real;
        return both.bits;
    }
#endif
    const u32 single = bits_of((float)real), sign = single >> 31 << (8 * width_of(form) - 1);
    if (form == HONE_FORM_FLOAT32)
        return single;
    if (real != real)
        return width_of(form) == 2 ? 0x7FFF : 0x7F;
    const u32 size = odd_float_bits(MAGNITUDE(real));
    return sign | (form == HONE_FORM_BFLOAT16 ? shift_to_even(size, 16) : nearest_short(size, form));
}

KERNEL hone_convert(GLOBAL u8 *to, GLOBAL const u8 *from, u64 count, u64 to_form, u64 from_form, u64 rounding)
{
    FOR_SHARE (i, count) {
        widest real = decode(load_scalar(from, i, width_of(from_form)), from_form);
        if (!rounding)
            store_scalar(to, i, width_of(to_form), encode(real, to_form));
        else if (real == real)
            store_scalar(to, i, width_of(to_form), encode(decode(encode(real, rounding), rounding), to_form));
    }
}
