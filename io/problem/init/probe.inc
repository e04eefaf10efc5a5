/* Follows the user's source, to make the compiler write what it knows of the kernel's arguments into the binary. */
namespace hone_probe
{
template <class T> struct traits {
    static const int indirections = 0, is_const = 0, bytes = sizeof(T);
    static const int kind = __is_enum(T) ? 's' : 0;
};
template <class T> struct traits<T &> : traits<T> {
};
template <class T> struct traits<volatile T> : traits<T> {
};
template <class T> struct traits<const T> : traits<T> {
    static const int is_const = 1;
};
template <class T> struct traits<const volatile T> : traits<const T> {
};
template <class T> struct traits<T *> : traits<T> {
    static const int indirections = traits<T>::indirections + 1;
};

template <int KIND, int BYTES> struct number {
    static const int indirections = 0, is_const = 0, bytes = BYTES, kind = KIND;
};
#define HONE_PROBE_NUMBER(T, KIND)                           \
    template <> struct traits<T> : number<KIND, sizeof(T)> { \
    }
#define HONE_PROBE_INTEGERS(T)        \
    HONE_PROBE_NUMBER(signed T, 's'); \
    HONE_PROBE_NUMBER(unsigned T, 'u')
HONE_PROBE_INTEGERS(char);
HONE_PROBE_INTEGERS(short);
HONE_PROBE_INTEGERS(int);
HONE_PROBE_INTEGERS(long);
HONE_PROBE_INTEGERS(long long);
HONE_PROBE_NUMBER(char, 's');
HONE_PROBE_NUMBER(bool, 'b');
HONE_PROBE_NUMBER(float, 'f');
HONE_PROBE_NUMBER(double, 'f');
template <> struct traits<void> : number<'u', 1> {
};

template <int COUNT> struct answers {
    long long values[COUNT + 1];
};

/* The layout of a value is that of read_types in trials.c. */
template <class R, class... A> constexpr HONE_PROBE_FUNCTION answers<sizeof...(A)> of_arguments(R (*)(A...))
{
    return {{HONE_PROBE_MARK, ((long long)traits<A>::bytes << 24 | traits<A>::kind << 16 |
                               traits<A>::indirections << 8 | traits<A>::is_const)...}};
}
} // namespace hone_probe
