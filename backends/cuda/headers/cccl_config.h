/* Every header of CCCL starts with this one. Some define the stand-ins' macros again, with the same values in other
 * words. Using those in place of the stand-ins would slow every compile. */
#pragma nv_diag_suppress 47
#include <nv/../cuda/std/detail/__config> /* by this path, the toolkit's own */
