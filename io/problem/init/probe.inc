/* Follows the user's source, to make the compiler write what it knows of a declaration into the binary. The numbers
 * are those of read_types in trials.c. Names end in an underscore, as the source's macros are still defined.
 * C cannot take a type apart, so there the scanner's subscripts, indirections and constness stand. */
#ifdef __cplusplus
namespace hone_probe
{
template <class T_, class = char> struct extent_ {
    static const int bytes_ = 0, alignment_ = 0;
};
template <class T_> struct extent_<T_, decltype(char(sizeof(T_)))> {
    static const int bytes_ = sizeof(T_), alignment_ = alignof(T_);
};

template <class T_, int KIND_> struct element_ : extent_<T_> {
    typedef T_ type_;
    static const int indirections_ = 0, is_const_ = 0, kind_ = KIND_;
};
template <class T_> struct traits_ : element_<T_, __is_enum(T_) ? 'e' : 0> {
};
template <class T_> struct traits_<const T_> : traits_<T_> {
    static const int is_const_ = traits_<T_>::is_const_ || !traits_<T_>::indirections_;
};
template <class T_> struct traits_<T_ *> : traits_<T_> {
    static const int indirections_ = traits_<T_>::indirections_ + 1;
};
#define HONE_PROBE_LIKE(FORM, LIKE)                            \
    template <class T_> struct traits_<FORM> : traits_<LIKE> { \
    }
HONE_PROBE_LIKE(volatile T_, T_);
HONE_PROBE_LIKE(const volatile T_, const T_);
HONE_PROBE_LIKE(T_ *__restrict, T_ *);
#define HONE_PROBE_ARRAY(QUALIFIER)                                                                       \
    template <class T_, decltype(sizeof 0) N_> struct traits_<QUALIFIER T_[N_]> : traits_<QUALIFIER T_> { \
    }
HONE_PROBE_ARRAY();
HONE_PROBE_ARRAY(const);
HONE_PROBE_ARRAY(volatile);

#define HONE_PROBE_NUMBER(TYPE, KIND)                         \
    template <> struct traits_<TYPE> : element_<TYPE, KIND> { \
    }
#define HONE_PROBE_INTEGERS(TYPE)        \
    HONE_PROBE_NUMBER(signed TYPE, 's'); \
    HONE_PROBE_NUMBER(unsigned TYPE, 'u')
HONE_PROBE_INTEGERS(char);
HONE_PROBE_INTEGERS(short);
HONE_PROBE_INTEGERS(int);
HONE_PROBE_INTEGERS(long);
HONE_PROBE_INTEGERS(long long);
HONE_PROBE_NUMBER(char, 's');
HONE_PROBE_NUMBER(bool, 'b');
HONE_PROBE_NUMBER(float, 'f');
HONE_PROBE_NUMBER(double, 'f');
template <> struct traits_<void> : traits_<unsigned char> {
};

/* A kernel takes a reference as it does a pointer, and a launcher as it does a value. */
template <int N_, class Kernel_> struct argument_;
template <int N_, class R_, class T_, class... Rest_>
struct argument_<N_, R_(T_, Rest_...)> : argument_<N_ - 1, R_(Rest_...)> {
};
template <class R_, class T_, class... Rest_> struct argument_<0, R_(T_, Rest_...)> {
    typedef T_ type_;
};
template <class R_, class T_, class... Rest_> struct argument_<0, R_(T_ &, Rest_...)> {
    typedef T_ HONE_PROBE_REFERENCE type_;
};
template <int N_, class R_, class... T_>
HONE_PROBE_FUNCTION typename argument_<N_, R_(T_...)>::type_ argument_of_(R_ (*)(T_...));
} // namespace hone_probe

#define HONE_PROBE_TYPE_OF(VALUE) decltype(VALUE)
#define HONE_PROBE_ELEMENT(TYPE, SUBSCRIPTS) hone_probe::traits_<TYPE>::type_
#define HONE_PROBE_ANSWERS(TYPE, ELEMENT, INDIRECTIONS, IS_CONST)                                               \
    hone_probe::traits_<TYPE>::kind_, hone_probe::traits_<TYPE>::bytes_, hone_probe::traits_<TYPE>::alignment_, \
        hone_probe::traits_<TYPE>::indirections_, hone_probe::traits_<TYPE>::is_const_, sizeof(TYPE)
#else
#define HONE_PROBE_TYPE_OF(VALUE) __typeof__(VALUE)
#define HONE_PROBE_ELEMENT(TYPE, SUBSCRIPTS) __typeof__((*(TYPE *)0)SUBSCRIPTS)
#define HONE_PROBE_INTEGERS(TYPE) signed TYPE : 's', unsigned TYPE : 'u'
#define HONE_PROBE_ANSWERS(TYPE, ELEMENT, INDIRECTIONS, IS_CONST)                                            \
    _Generic(*(ELEMENT *)0, HONE_PROBE_INTEGERS(char), HONE_PROBE_INTEGERS(short), HONE_PROBE_INTEGERS(int), \
             HONE_PROBE_INTEGERS(long), HONE_PROBE_INTEGERS(long long), _Bool                                \
             : 'b', float                                                                                    \
             : 'f', double                                                                                   \
             : 'f', default : 0),                                                                            \
        sizeof(ELEMENT), __alignof__(ELEMENT), INDIRECTIONS, IS_CONST, sizeof(TYPE)
#endif
