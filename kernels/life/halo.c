#include <cleave/halo.h>
#include <math.h>

// The extra rows fall from halo - 1 on each side to none, so they average halo - 1 in all.
double cleave_halo_step_seconds(const cleave_halo_costs *costs, unsigned halo) {
    return (costs->rows + halo - 1) * costs->row_seconds + costs->exchange_seconds / halo +
           2 * costs->transfer_seconds;
}

unsigned cleave_halo_best(const cleave_halo_costs *costs) {
    const double most = fmax(fmin(floor(costs->rows), CLEAVE_MAX_HALO), 1);
    const double ideal = sqrt(costs->exchange_seconds / costs->row_seconds);
    const unsigned below = (unsigned)fmin(fmax(ideal, 1), most);
    const bool is_above = below < most && cleave_halo_step_seconds(costs, below + 1) <
                                              cleave_halo_step_seconds(costs, below);
    return below + is_above;
}
