#include "driver/output.h"

#include "job/job.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct figure figure_of(double number) {
    struct figure figure;
    const int decimals = number != 0 ? 2 - (int)floor(log10(fabs(number))) : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals > 0 ? decimals : 0, number);
    return figure;
}

FILE *output_open(const char *path) {
    char *partial = job_format("%s.partial", path);
    FILE *file = fopen(partial, "we");
    if (!file) {
        job_fail("cleave-bench: %s: %s", path, strerror(errno));
    }
    free(partial);
    return file;
}

void output_close(FILE *file, const char *path) {
    char *partial = job_format("%s.partial", path);
    const bool has_failed = ferror(file);
    if (fclose(file) || has_failed || rename(partial, path)) {
        const int error = errno;
        remove(partial);
        job_fail("cleave-bench: %s: %s", path, strerror(error));
    }
    free(partial);
}
