/* <complex> and <sstream>, for libraries that only name them, as Thrust's complex numbers do. A source that uses
 * them needs nvcc: libcu++'s complex numbers have another alignment. */
#include <hone/stddef.h>

namespace std
{
template <class> class complex;
template <class, class> class basic_istream;
template <class, class> class basic_ostream;
} // namespace std
