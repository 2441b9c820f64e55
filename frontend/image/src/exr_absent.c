// Stands in for the exr_ files where the build lacks the library, or could not load it.
#include "readers.h"

cleave_status clv_read_exr(clv_call *call, const clv_input *input, clv_stored *stored) {
    (void)input;
    (void)stored;
    return CLV_FAIL(call, CLEAVE_BAD_FILE,
                    "OpenEXR needs a build that is not static, with Debian's libopenexr-dev; or "
                    "convert it to Radiance or PFM");
}
