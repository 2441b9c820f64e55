// Mandelbrot counts, built once with doubles and once with floats. Every shortcut here leaves the
// arithmetic of each round, and so each count, exactly as in the plain loop.
#include <cleave/portable.h>

#ifdef CLEAVE_FP64
typedef double real;
typedef vf64 vreal;
typedef vmask64 vmask;
#define LANES CLEAVE_LANES_F64
#define REAL(operation) vf64_##operation
#define any_lane vmask64_any
#define store_counts vf64_store_i32
#else
typedef float real;
typedef vf32 vreal;
typedef vi32 vmask;
#define LANES CLEAVE_LANES
#define REAL(operation) vf32_##operation
#define any_lane vi32_any
#define store_counts(to, v, n) vi32_store(to, vi32_from_f32(v), n)
#endif

// A round waits for the one before it, so a CPU keeps its pipelines full with several rows at once.
#define ROWS (CLEAVE_LANES > 1 ? 4 : 1)
#define EACH_ROW(r) CLEAVE_UNROLL for (int r = 0; (r) < ROWS; (r)++)
#define NO_LANES (REAL(splat)(1) < (real)0)
#define STRIDE 8      // rounds between tests for escape
#define CYCLE_TEST 32 // rounds between tests for a cycle

typedef struct point {
    vreal a, b;
} point;

typedef struct tile {
    vreal cr;
    real ci[ROWS];
    point z[ROWS]; // after `count` rounds
    vreal count[ROWS];
} tile;

CLEAVE_INLINE point advance(point z, vreal cr, real ci) {
    point next;
    next.a = (z.a * z.a - z.b * z.b) + cr;
    next.b = (z.a + z.a) * z.b + ci;
    return next;
}

CLEAVE_INLINE vmask is_inside(point z) {
    return z.a * z.a + z.b * z.b < (real)4;
}

// While |c| is well below 2, a point that has escaped never comes back, rounding or not. So one
// test can stand for a whole stride of rounds.
CLEAVE_INLINE int can_stride(const tile *t) {
    int near = 1;
    EACH_ROW (r) {
        near &= !any_lane(t->cr * t->cr + t->ci[r] * t->ci[r] > (real)3.5F);
    }
    return near;
}

// Brings every point to within a stride of its escape or the limit. A point that returns to exactly
// where it once was goes round for ever, and so has reached the limit (Brent's method).
CLEAVE_INLINE void stride(tile *t, int limit) {
    point z[ROWS];
    point seen[ROWS];
    int next_look = CYCLE_TEST;
    EACH_ROW (r) {
        z[r] = seen[r] = t->z[r];
    }
    for (int rounds = STRIDE; rounds <= limit; rounds += STRIDE) {
        CLEAVE_UNROLL for (int k = 0; k < STRIDE; k++) {
            EACH_ROW (r) {
                z[r] = advance(z[r], t->cr, t->ci[r]);
            }
        }
        vmask going = NO_LANES;
        EACH_ROW (r) {
            const vmask inside = is_inside(z[r]) & (t->count[r] < (real)limit);
            t->z[r].a = REAL(select)(inside, z[r].a, t->z[r].a);
            t->z[r].b = REAL(select)(inside, z[r].b, t->z[r].b);
            t->count[r] = REAL(select)(inside, REAL(splat)((real)rounds), t->count[r]);
            going |= inside;
        }
        if (!any_lane(going)) {
            return;
        }
        if (rounds % CYCLE_TEST == 0) {
            EACH_ROW (r) {
                const vmask again = (z[r].a == seen[r].a) & (z[r].b == seen[r].b) & is_inside(z[r]);
                t->count[r] = REAL(select)(again, REAL(splat)((real)limit), t->count[r]);
                if (rounds == next_look) {
                    seen[r] = z[r];
                }
            }
            next_look *= rounds == next_look ? 2 : 1;
        }
    }
}

// The plain loop, from wherever each point has got to.
CLEAVE_INLINE void step_to_the_end(tile *t, int limit) {
    vmask live[ROWS];
    EACH_ROW (r) {
        live[r] = t->count[r] < (real)limit;
    }
    for (;;) {
        vmask going = NO_LANES;
        EACH_ROW (r) {
            live[r] &= is_inside(t->z[r]) & (t->count[r] < (real)limit);
            t->count[r] = REAL(select)(live[r], t->count[r] + (real)1, t->count[r]);
            t->z[r] = advance(t->z[r], t->cr, t->ci[r]);
            going |= live[r];
        }
        if (!any_lane(going)) {
            return;
        }
    }
}

CLEAVE_KERNEL void count(cleave_span span, CLEAVE_OUT(int32_t, counts), real center_x,
                         real center_y, real spacing, int32_t width, int32_t limit) {
    for (cleave_index top = span.begin; top < span.end; top += ROWS) {
        tile t;
        cleave_index y[ROWS];
        EACH_ROW (r) {
            y[r] = top + r < span.end ? top + r : top;
            const cleave_index below_center = y[r] - span.count / 2;
            t.ci[r] = center_y - (real)below_center * spacing;
        }
        CLEAVE_EACH_RUN (x, n, 0, width, LANES) {
            const cleave_index right_of_center = x - width / 2;
            t.cr = center_x + REAL(count_from)((real)right_of_center) * spacing;
            EACH_ROW (r) {
                t.z[r].a = t.z[r].b = t.count[r] = REAL(splat)(0);
            }
            if (can_stride(&t)) {
                stride(&t, limit);
            }
            step_to_the_end(&t, limit);
            EACH_ROW (r) {
                store_counts(cleave_row(int32_t, counts, y[r]) + x, t.count[r], n);
            }
        }
    }
}
