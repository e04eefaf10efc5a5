// Deduces a launcher's arguments and calls it. It follows launcher_call.h, and comes before any macro of the user's.
#include <cstdio>
#include <exception>
#include <type_traits>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define HONE_RUNTIME(name) hip##name
#else
#define HONE_RUNTIME(name) cuda##name
#endif

#define HONE_EXPORTED extern "C" __attribute__((visibility("default")))

#define HONE_PASTE(prefix, name) HONE_PASTED(prefix, name)
#define HONE_PASTED(prefix, name) prefix##name

// The rank has chosen the device, and a program written for one GPU asks for the first. So the linker sends its calls
// here. Loading happens in the rank's thread.
static const int hone_device = [] {
    int device = 0;
    (void)HONE_RUNTIME(GetDevice)(&device);
    return device;
}();
extern "C" HONE_RUNTIME(Error_t) HONE_PASTE(__real_, HONE_RUNTIME(SetDevice))(int);
extern "C" HONE_RUNTIME(Error_t) HONE_PASTE(__wrap_, HONE_RUNTIME(SetDevice))(int)
{
    return HONE_PASTE(__real_, HONE_RUNTIME(SetDevice))(hone_device);
}

#ifndef __HIP__
// Work in another context would pass the gate and not be waited for. So a program that makes one gets the rank's.
// <cuda.h> is the user's to include, and each version of cuCtxCreate has the result first.
int hone_retain_context(void **context, int device) asm("cuDevicePrimaryCtxRetain");
int hone_push_context(void *context) asm("cuCtxPushCurrent_v2");
#define HONE_SHARE_CONTEXT(name)                                \
    extern "C" int __wrap_##name(void **context)                \
    {                                                           \
        int result = hone_retain_context(context, hone_device); \
        return result ? result : hone_push_context(*context);   \
    }
HONE_SHARE_CONTEXT(cuCtxCreate_v2)
HONE_SHARE_CONTEXT(cuCtxCreate_v3)
HONE_SHARE_CONTEXT(cuCtxCreate_v4)
extern "C" int __wrap_cuCtxDestroy_v2(void *)
{
    return 0;
}
#endif

namespace hone_launcher
{

using stream = HONE_RUNTIME(Stream_t);
using status = HONE_RUNTIME(Error_t);
template <class Type> using plain = typename std::decay<Type>::type;

// Also a class that wraps one, such as cuda::stream_ref.
template <class Type>
struct is_stream : std::integral_constant<bool, std::is_same<Type, stream>::value ||
                                                    (std::is_class<Type>::value && sizeof(Type) == sizeof(stream) &&
                                                     std::is_convertible<stream, Type>::value)> {
};

template <class Type> struct is_whole {
    static constexpr bool value = std::is_integral<Type>::value || std::is_enum<Type>::value;
};

// As __builtin_classify_type, which nvcc's front end does not always take.
template <class Type> constexpr unsigned classify()
{
    return std::is_pointer<Type>::value ? 5 : is_whole<Type>::value ? 1 : std::is_floating_point<Type>::value ? 8 : 12;
}

template <class... Types> struct passed {
    struct table {
        unsigned count, formals[sizeof...(Types) + 1][2];
    };
    static constexpr table describe()
    {
        return {sizeof...(Types), {{classify<Types>(), sizeof(Types)}...}};
    }
};

template <class Passed, class... Rest> struct without_streams : Passed {
};
template <class... Done, class Next, class... Rest>
struct without_streams<passed<Done...>, Next, Rest...>
    : without_streams<typename std::conditional<is_stream<Next>::value, passed<Done...>, passed<Done..., Next>>::type,
                      Rest...> {
};

template <class Result, class... Types>
constexpr typename without_streams<passed<>, plain<Types>...>::table hone_describe(Result (*)(Types...))
{
    return without_streams<passed<>, plain<Types>...>::describe();
}

// What a result says went wrong. A whole number is an error code, and any other type says nothing.
struct judged {
    hone_launcher_call &call;

    template <class... Values> hone_launcher_verdict fail(const char *format, Values... values) const
    {
        snprintf(call.message, sizeof call.message, format, values...);
        return HONE_LAUNCHER_FAILED;
    }
    hone_launcher_verdict operator()(status result, const char *how = "returned") const
    {
        return result == HONE_RUNTIME(Success)
                   ? HONE_LAUNCHER_RETURNED
                   : fail("%s %s: %s", how, HONE_RUNTIME(GetErrorName)(result), HONE_RUNTIME(GetErrorString)(result));
    }
    hone_launcher_verdict operator()(bool result) const
    {
        return result ? HONE_LAUNCHER_RETURNED : fail("returned %s", "false");
    }
    template <class Type, typename std::enable_if<is_whole<Type>::value, int>::type = 0>
    hone_launcher_verdict operator()(Type result) const
    {
        return result == Type() ? HONE_LAUNCHER_RETURNED : fail("returned the error code %lld", (long long)result);
    }
    template <class Type, typename std::enable_if<!is_whole<Type>::value, int>::type = 0>
    hone_launcher_verdict operator()(const Type &) const
    {
        return HONE_LAUNCHER_RETURNED;
    }
};

template <class... Types, unsigned... Places>
hone_launcher_verdict invoke(void (*launcher)(Types...), void **values, judged, hone_probe::places<Places...>)
{
    launcher(static_cast<Types>(*static_cast<plain<Types> *>(values[Places]))...);
    return HONE_LAUNCHER_RETURNED;
}

template <class Result, class... Types, unsigned... Places,
          typename std::enable_if<!std::is_void<Result>::value, int>::type = 0>
hone_launcher_verdict invoke(Result (*launcher)(Types...), void **values, judged judge, hone_probe::places<Places...>)
{
    return judge(launcher(static_cast<Types>(*static_cast<plain<Types> *>(values[Places]))...));
}

template <class Result, class... Types>
hone_launcher_verdict hone_call(Result (*launcher)(Types...), hone_launcher_call *call)
{
    void **next = call->values;
    void *values[] = {(is_stream<plain<Types>>::value ? &call->stream : *next++)..., next};
    judged judge = {*call};
    try {
        (void)HONE_RUNTIME(GetLastError)();
        hone_launcher_verdict verdict = invoke(launcher, values, judge, hone_probe::count_to<sizeof...(Types)>());
        status left = HONE_RUNTIME(GetLastError)(); // "not ready" is a query's answer, and no failure
        bool is_settled = verdict != HONE_LAUNCHER_RETURNED || left == HONE_RUNTIME(ErrorNotReady);
        return is_settled ? verdict : judge(left, "did not check for");
    } catch (const std::exception &exception) {
        judge.fail("threw an exception: %s", exception.what());
    } catch (...) {
        judge.fail("threw %s", "an exception");
    }
    return HONE_LAUNCHER_THREW;
}

inline size_t hone_locate(const void *symbol, void **address)
{
    size_t bytes = 0;
    return HONE_RUNTIME(GetSymbolAddress)(address, symbol) == HONE_RUNTIME(Success) &&
                   HONE_RUNTIME(GetSymbolSize)(&bytes, symbol) == HONE_RUNTIME(Success)
               ? bytes
               : 0;
}

} // namespace hone_launcher
