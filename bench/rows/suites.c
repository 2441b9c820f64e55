#include "driver/row.h"

extern const struct row tonemap_host, tonemap_limit, tonemap_opencl, tonemap_resident, tonemap_file,
    tonemap_small, mandelbrot_host, mandelbrot_limit, mandelbrot_opencl;

static const struct row *const kernels[] = {
    &tonemap_host,  &tonemap_limit,   &tonemap_opencl,   &tonemap_resident,  &tonemap_file,
    &tonemap_small, &mandelbrot_host, &mandelbrot_limit, &mandelbrot_opencl, NULL,
};

extern const struct row task_empty, task_chain, task_range, task_spread, task_spread_range,
    task_spread_short, task_little, task_opencl, coexec, coexec_gpu, coexec_slow, coexec_slow_host,
    camera, idle;

static const struct row *const tasks[] = {
    &task_empty,        &task_chain,       &task_range,  &task_spread, &task_spread_range,
    &task_spread_short, &task_little,      &task_opencl, &coexec,      &coexec_gpu,
    &coexec_slow,       &coexec_slow_host, &camera,      &idle,        NULL,
};

extern const struct row parallelme_1, parallelme_2, parallelme_5, parallelme_10, parallelme_15;

static const struct row *const parallelme[] = {
    &parallelme_1, &parallelme_2, &parallelme_5, &parallelme_10, &parallelme_15, NULL,
};

extern const struct row frontend_tonemap, frontend_ops, frontend_chain;

static const struct row *const frontend[] = {&frontend_tonemap, &frontend_ops, &frontend_chain,
                                             NULL};

extern const struct row net_8, net_mixed, net_wifi, net_loss, net_harm, net_mersenne, net_factor,
    net_scale;

static const struct row *const net[] = {
    &net_8,        &net_mixed,  &net_wifi,  &net_loss, &net_harm,
    &net_mersenne, &net_factor, &net_scale, NULL,
};

extern const struct row life, factor, plan;

static const struct row *const workloads[] = {&life, &factor, &plan, NULL};

extern const struct row store_put, store_get, store_memory, store_repair, store_small;

static const struct row *const store[] = {
    &store_put, &store_get, &store_memory, &store_repair, &store_small, NULL,
};

extern const struct row durable_cost, durable_loss;

static const struct row *const durable[] = {&durable_cost, &durable_loss, NULL};

extern const struct row recruit_search, recruit_policies, recruit_failures;

static const struct row *const recruit[] = {&recruit_search, &recruit_policies, &recruit_failures,
                                            NULL};

extern const struct row java_call, java_listen, java_acquire, java_tonemap_small, java_tonemap;

static const struct row *const java[] = {
    &java_call, &java_listen, &java_acquire, &java_tonemap_small, &java_tonemap, NULL,
};

const struct suite suites[] = {{"kernels", kernels},
                               {"tasks", tasks},
                               {"parallelme", parallelme},
                               {"frontend", frontend},
                               {"net", net},
                               {"workloads", workloads},
                               {"store", store},
                               {"durable", durable},
                               {"recruit", recruit},
                               {"java", java},
                               {0}};
