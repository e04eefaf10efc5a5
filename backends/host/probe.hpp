// Deduces a C++ kernel's arguments for its probe (probe.h).
#pragma GCC system_header

namespace hone_probe
{

template <class Type> struct formal {
    static Type &sample();
    enum : unsigned {
        type_class = __builtin_classify_type(sample()),
        bytes = sizeof(Type),
    };
    static Type &from(void *value)
    {
        return *static_cast<Type *>(value);
    }
};

// A reference is passed as a pointer is.
template <class Type> struct formal<Type &> : formal<Type *> {
    static Type &from(void *value)
    {
        return **static_cast<Type **>(value);
    }
};

template <unsigned Count> struct table {
    unsigned count, formals[Count + 1][2];
};

template <class Result, class... Types> constexpr table<sizeof...(Types)> hone_describe(Result (*)(Types...))
{
    return {sizeof...(Types), {{formal<Types>::type_class, formal<Types>::bytes}...}};
}

template <unsigned... Places> struct places {
};
template <unsigned Count, unsigned... Places> struct count_to : count_to<Count - 1, Count - 1, Places...> {
};
template <unsigned... Places> struct count_to<0, Places...> : places<Places...> {
};

// The volatile pointer keeps the kernel from being compiled a second time, inline.
template <class Result, class... Types, unsigned... Places>
Result call_with(Result (*kernel)(Types...), void **values, places<Places...>)
{
    Result (*volatile hidden)(Types...) = kernel;
    return hidden(formal<Types>::from(values[Places])...);
}

template <class Result, class... Types> Result hone_call(Result (*kernel)(Types...), void **values)
{
    return call_with(kernel, values, count_to<sizeof...(Types)>());
}

// A variadic function is taken on trust.
constexpr bool hone_gives_float(...)
{
    return true;
}
template <class... Types> constexpr bool hone_gives_float(float (*)(Types...))
{
    return true;
}
template <class Result, class... Types> constexpr bool hone_gives_float(Result (*)(Types...))
{
    return false;
}

} // namespace hone_probe
