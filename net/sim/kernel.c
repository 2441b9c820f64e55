// The one kernel: each output row is a hash of all that its index may read. It finds its rows
// without the protocol's help, so that a wrong window shows as a wrong result.
#include "protocol/work/job.h"
#include "ship/shipment.h"
#include "sim/engine.h"

enum { MOST_HALO = 64, MOST_BLOCK = 65536, LEAST_NANOSECONDS = 1000, STRETCHES = 23 };

#define KERNEL_NAME "hash"

static clv_sim_recipe recipe_of(const Clv__Job *job) {
    clv_sim_recipe recipe;
    memcpy(&recipe, job->args[0]->data.data, sizeof recipe);
    return recipe;
}

void clv_sim_name_kernel(Clv__Step *step, unsigned version) {
    static char name[] = KERNEL_NAME;
    step->kernel = name;
    step->version = version + 1;
}

static const cleave_signing_key signing_key = {{1}};

Clv__Shipment *clv_sim_ship(clv_sim_shipping shipping) {
    static const cleave_kernel kernel = {.name = KERNEL_NAME, .opencl = "__kernel void hash() {}"};
    if (shipping == CLV_SIM_LISTED) {
        return NULL;
    }
    Clv__Shipment *shipment = clv_sim_need(clv_shipment_seal(
        &kernel, shipping == CLV_SIM_UNSIGNED ? NULL : &signing_key, CLEAVE_MAX_SHIPPED_BYTES));
    if (shipping == CLV_SIM_ALTERED) {
        shipment->contents.data[shipment->contents.len - 2] ^= 1;
    }
    return shipment;
}

bool clv_sim_admits(const Clv__Step *step, bool trusts, char *why, size_t why_size) {
    cleave_signer signer;
    const clv_trust trust = {&signer, trusts && clv_signer_of(&signing_key, &signer)};
    Clv__ShippedKernel *shipped = clv_shipment_open(step, trust, why, why_size);
    const bool admits = shipped;
    clv__shipped_kernel__free_unpacked(shipped, NULL);
    return admits;
}

static bool suits(const Clv__Job *job, const Clv__Arg *arg) {
    if (arg->kind != CLEAVE_ARG_SLICE) {
        return arg->kind == CLEAVE_ARG_REDUCTION ||
               (!arg->output && (arg->kind == CLEAVE_ARG_VALUE || arg->kind == CLEAVE_ARG_WHOLE));
    }
    const size_t size = job->buffers[arg->buffer]->size;
    const size_t last_row = (job->count - 1) / arg->indices_per_row;
    return arg->halo <= MOST_HALO && arg->offset <= size && arg->length <= size - arg->offset &&
           last_row <= (size - arg->offset - arg->length) / arg->stride &&
           (!arg->output || (arg->indices_per_row == 1 && arg->halo == 0));
}

const char *clv_sim_objection(const Clv__Job *job, unsigned version) {
    if (job->n_steps != 1 || strcmp(job->steps[0]->kernel, KERNEL_NAME) != 0) {
        return "it has no such kernel";
    }
    if (job->steps[0]->version != version + 1) {
        return "it has another version of the kernel";
    }
    bool sound = job->n_args >= 2 && job->n_args <= CLV_SIM_MAX_ARGS &&
                 job->n_buffers <= CLV_SIM_MAX_ARGS && job->block <= MOST_BLOCK &&
                 job->count <= UINT32_MAX && job->args[0]->data.len == sizeof(clv_sim_recipe) &&
                 recipe_of(job).nanoseconds >= LEAST_NANOSECONDS &&
                 recipe_of(job).unevenness <= 100;
    for (size_t i = 0; sound && i < job->n_args; i++) {
        sound = suits(job, job->args[i]);
    }
    return sound ? NULL : "its kernel takes other arguments";
}

// From -1 to 1.
static double noise(uint64_t key) {
    return clv_dice_between(&(clv_dice){key}, -1, 1);
}

// Long stretches are dear or cheap, and blocks differ within them.
double clv_sim_cost(const Clv__Job *job, cleave_range indices) {
    const clv_sim_recipe recipe = recipe_of(job);
    double weight = 0;
    for (size_t at = indices.begin; at < indices.end; at += job->block) {
        const double strays = 0.6 * noise(at * STRETCHES / job->count ^ job->signature) +
                              0.39 * noise(at ^ ~job->signature);
        weight +=
            (double)MIN(job->block, indices.end - at) * (1 + recipe.unevenness * strays / 100);
    }
    return weight * (double)recipe.nanoseconds * 1e-9;
}

bool clv_sim_fails(const Clv__Job *job, cleave_range indices) {
    const uint64_t failing = recipe_of(job).failing_index;
    return indices.begin <= failing && failing < indices.end;
}

void clv_sim_fill(uint8_t *bytes, size_t size, uint64_t seed, bool compressible) {
    clv_dice dice = {seed};
    uint64_t word = clv_dice_roll(&dice);
    size_t at = 0;
    for (; size - at >= sizeof word; at += sizeof word) {
        memcpy(bytes + at, &word, sizeof word);
        word = compressible && at % 128 != 120 ? word : clv_dice_roll(&dice);
    }
    memcpy(bytes + at, &word, size - at);
}

static size_t row_of(const Clv__Arg *slice, size_t index) {
    return slice->offset + index / slice->indices_per_row * slice->stride;
}

static uint64_t hash_slice(uint64_t hash, const Clv__Arg *slice, const uint8_t *buffer,
                           int64_t index, int64_t count) {
    for (int64_t near = index - slice->halo; near <= index + slice->halo; near++) {
        const int64_t read = slice->wraps ? (near % count + count) % count //
                                          : MIN(MAX(near, 0), count - 1);
        hash = clv_dice_hash(hash, buffer + row_of(slice, (size_t)read), slice->length);
    }
    return hash;
}

static uint64_t hash_inputs(const Clv__Job *job, uint8_t *const *buffers, size_t index) {
    uint64_t hash = index;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        hash = clv_dice_hash(hash, arg->data.data, arg->data.len);
        if (arg->input && arg->kind == CLEAVE_ARG_SLICE) {
            hash = hash_slice(hash, arg, buffers[arg->buffer], (int64_t)index, (int64_t)job->count);
        } else if (arg->input && arg->kind == CLEAVE_ARG_WHOLE) {
            const size_t size = job->buffers[arg->buffer]->size;
            const size_t share = size / job->count + 1;
            const size_t begin = clv_dice_mix(index) % size;
            hash = clv_dice_hash(hash, buffers[arg->buffer] + begin, MIN(share, size - begin));
        }
    }
    return hash;
}

// Where the rows of an output go, or what they are compared with.
typedef struct sink {
    uint8_t *results;
    const uint8_t *expected;
    size_t begin; // of the window that those start with
    uint8_t *buffer;
} sink;

// Returns false if it differs from what is expected.
static bool put_row(const sink *to, size_t at, size_t size, uint64_t hash, bool compressible) {
    uint8_t *row = to->buffer    ? to->buffer + at
                   : to->results ? to->results + (at - to->begin)
                                 : clv_sim_need(malloc(size));
    clv_sim_fill(row, size, hash, compressible);
    if (to->buffer && to->results) {
        memcpy(to->results + (at - to->begin), row, size);
    }
    const bool right = !to->expected || memcmp(to->expected + (at - to->begin), row, size) == 0;
    if (!to->buffer && !to->results) {
        free(row);
    }
    return right;
}

static bool compute(const Clv__Job *job, uint8_t *const *buffers, cleave_range piece,
                    const sink *sinks) {
    const bool compressible = recipe_of(job).compressible;
    bool right = true;
    uint64_t folded = 0;
    for (size_t index = piece.begin; index < piece.end; index++) {
        const uint64_t hash = hash_inputs(job, buffers, index);
        const bool ends_block = (index + 1) % job->block == 0 || index + 1 == job->count;
        folded = clv_dice_mix(folded ^ hash);
        for (size_t i = 0; i < job->n_args; i++) {
            const Clv__Arg *arg = job->args[i];
            if (!sinks[i].buffer && !sinks[i].results && !sinks[i].expected) {
                continue;
            }
            if (arg->kind == CLEAVE_ARG_SLICE) {
                right &= put_row(&sinks[i], row_of(arg, index), arg->length, hash, compressible);
            } else if (ends_block) {
                const size_t size = job->buffers[arg->buffer]->size;
                right &= put_row(&sinks[i], index / job->block * size, size, folded, compressible);
            }
        }
        folded = ends_block ? 0 : folded;
    }
    return right;
}

static bool compute_into(const Clv__Job *job, uint8_t *const *buffers, cleave_range piece,
                         cleave_range all, sink next) {
    sink sinks[CLV_SIM_MAX_ARGS] = {0};
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (!arg->output) {
            continue;
        }
        if (next.results || (next.expected && !arg->kept)) {
            const cleave_range window = clv_job_output(job, arg, all);
            sinks[i] = (sink){next.results, next.expected, window.begin, NULL};
            next.results = next.results ? next.results + clv_sim_length(window) : NULL;
            next.expected = next.expected ? next.expected + clv_sim_length(window) : NULL;
        }
        sinks[i].buffer = arg->kind == CLEAVE_ARG_SLICE ? buffers[arg->buffer] : NULL;
    }
    return compute(job, buffers, piece, sinks);
}

void clv_sim_compute(const Clv__Job *job, uint8_t *const *buffers, cleave_range piece,
                     cleave_range all, uint8_t *results) {
    compute_into(job, buffers, piece, all, (sink){.results = results});
}

bool clv_sim_verify(const Clv__Job *job, uint8_t *const *buffers, cleave_range piece,
                    cleave_range all, const uint8_t *results) {
    return compute_into(job, buffers, piece, all, (sink){.expected = results});
}

Clv__Job *clv_sim_copy_job(const Clv__Job *job) {
    uint8_t *packed = clv_sim_zeros(clv__job__get_packed_size(job));
    Clv__Job *copy = clv_sim_need(clv__job__unpack(NULL, clv__job__pack(job, packed), packed));
    free(packed);
    return copy;
}
