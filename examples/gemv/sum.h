// A sum of products of T, made in ACC. With COMPENSATED it is Kahan's, which carries each rounding into the next term.
#ifndef GEMV_SUM_H
#define GEMV_SUM_H

#ifndef ANYWHERE
#define ANYWHERE
#endif

// The short floats do not all convert to each other, but each converts to and from float.
template <class Short> ANYWHERE float widen(Short value)
{
    return float(value);
}

ANYWHERE inline double widen(double value)
{
    return value;
}

class Sum
{
    ACC total = ACC(0.0f), excess = ACC(0.0f);

  public:
    ANYWHERE void add(T a, T b)
    {
        ACC term = ACC(widen(a)) * ACC(widen(b));
        if (COMPENSATED) {
            term = term - excess;
            excess = (ACC(total + term) - total) - term;
        }
        total = total + term;
    }

    ANYWHERE double value() const
    {
        return double(widen(total)) - double(widen(excess));
    }
};

#endif
