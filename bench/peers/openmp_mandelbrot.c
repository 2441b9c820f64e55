// Mandelbrot with dynamic rows and one vector at a time, compiled without contraction.
#include "peers/openmp.h"

#include "job/workloads.h"
#include <stdlib.h>

// A `mask` has the lanes that are still counting.
#if defined(__AVX512F__) && VECTOR_BITS == 512
#include <immintrin.h>
typedef __m512d vector;
typedef __mmask8 mask;
#define ALL_LANES 0xFF
#define still_inside(live, norm) _mm512_mask_cmp_pd_mask(live, norm, _mm512_set1_pd(4), _CMP_LT_OQ)
#define any_lane(live) (live)
#define count_lanes(count, live) _mm512_mask_add_pd(count, live, count, _mm512_set1_pd(1))
#else
#ifdef __AVX__
#include <immintrin.h>
typedef __m256d vector;
#define any_lane(live) _mm256_movemask_pd((vector)(live))
#else
typedef double vector __attribute__((vector_size(16)));
#define any_lane(live) ((live)[0] | (live)[1])
#endif
typedef int64_t mask __attribute__((vector_size(sizeof(vector))));
#define ALL_LANES (~(mask){0})
#define still_inside(live, norm) ((live) & ((norm) < 4))
#define count_lanes(count, live) ((count) + (vector)((live) & (mask)((vector){0} + 1)))
#endif

// As many independent vectors as the registers hold.
#if defined(__AVX512F__) || defined(__aarch64__)
enum { CHAINS = 12 };
#else
enum { CHAINS = 6 };
#endif

enum { LANES = sizeof(vector) / sizeof(double) };

struct render {
    struct view view;
    uint32_t *counts;
};

static vector count_vector(vector cr, double ci, uint32_t limit) {
    vector a = {0}, b = {0}, count = {0};
    mask live = ALL_LANES;
    for (uint32_t round = 0; round < limit; round++) {
        const vector aa = a * a, bb = b * b;
        live = still_inside(live, aa + bb);
        if (!any_lane(live)) {
            break;
        }
        count = count_lanes(count, live);
        b = (a + a) * b + ci;
        a = (aa - bb) + cr;
    }
    return count;
}

static void render_rows(void *context) {
    const struct render *render = context;
    const struct view view = render->view;
#pragma omp parallel for schedule(dynamic) firstprivate(view)
    for (size_t y = 0; y < view.height; y++) {
        uint32_t *row = render->counts + y * view.width;
        for (size_t x = 0; x < view.width; x += LANES) {
            vector cr = {0};
            for (size_t lane = 0; lane < LANES; lane++) {
                cr[lane] = view_real(&view, x + lane);
            }
            const vector count = count_vector(cr, view_imaginary(&view, y), view.iterations);
            for (size_t lane = 0; lane < LANES && x + lane < view.width; lane++) {
                row[x + lane] = (uint32_t)count[lane];
            }
        }
    }
}

void openmp_mandelbrot(void) {
    const size_t size = pixels_from_settings() * sizeof(uint32_t);
    struct render render = {view_from_settings(), job_allocate(size)};
    job_time(&(struct trial){render_rows, .context = &render, .output = render.counts,
                             .output_size = size});
    free(render.counts);
}

struct orbits {
    double cr, ci;
    vector *ends; // zeros at first, which the compiler cannot know
    size_t count;
};

static void follow_orbits(void *context) {
    const struct orbits *orbits = context;
    const double cr = orbits->cr, ci = orbits->ci;
#pragma omp parallel for schedule(dynamic) firstprivate(cr, ci)
    for (size_t first = 0; first < orbits->count; first += CHAINS) {
        vector a[CHAINS], b[CHAINS];
        for (size_t i = 0; i < CHAINS; i++) {
            a[i] = b[i] = orbits->ends[first + i];
        }
        for (int round = 0; round < ARITHMETIC_ROUNDS; round++) {
#pragma GCC unroll 12
            for (size_t i = 0; i < CHAINS; i++) {
                const vector next_a = (a[i] * a[i] - b[i] * b[i]) + cr;
                b[i] = (a[i] + a[i]) * b[i] + ci;
                a[i] = next_a;
            }
        }
        for (size_t i = 0; i < CHAINS; i++) {
            orbits->ends[first + i] = a[i];
        }
    }
}

void openmp_arithmetic(void) {
    _Static_assert(ARITHMETIC_GROUP % (CHAINS * LANES) == 0, "points come in whole sets of chains");
    const size_t points = job_count("POINTS"), size = points * sizeof(double);
    struct orbits orbits = {job_number("ORBIT_X"), job_number("ORBIT_Y"), job_allocate(size),
                            points / LANES};
    job_time(&(struct trial){follow_orbits, .context = &orbits, .output = orbits.ends,
                             .output_size = size});
    free(orbits.ends);
}
