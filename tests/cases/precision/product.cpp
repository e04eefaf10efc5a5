// y = A x, summed in ACC, with a bug to choose at run time. The reference is the same kernel without one.
enum {
    NONE,
    DROPPED_TERM,
    WRONG_SIGN,
    NOTHING,
    PAST_END,
    CHANGED_INPUT
};

template <class Short> static float widen(Short value)
{
    return float(value);
}

static inline double widen(double value)
{
    return value;
}

extern "C" void product(T *y, T *a, const T *x, int rows, int columns, int bug)
{
    for (int row = 0; row < rows + (bug == PAST_END) && bug != NOTHING; row++) {
        ACC sum = 0;
        for (int k = 0; k < columns - (bug == DROPPED_TERM); k++)
            sum += ACC(widen(a[row % rows * columns + k]) * widen(x[k]) * (bug == WRONG_SIGN && k == 5 ? -1.0f : 1.0f));
        y[row] = T(widen(sum));
    }
    if (bug == CHANGED_INPUT)
        a[7] = T(-3.0f);
}
