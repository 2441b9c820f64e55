// Tone mapping as a plain C program on one core.
#include "job/workloads.h"
#include <math.h>
#include <stb_image.h>
#include <stdio.h>
#include <stdlib.h>

static float luminance_of(const float *rgb) {
    return (float)RED_WEIGHT * rgb[0] + (float)GREEN_WEIGHT * rgb[1] + (float)BLUE_WEIGHT * rgb[2];
}

static void tonemap(const float *rgb, size_t count, uint8_t *out) {
    double log_sum = 0, lit = 0;
    float brightest = 0;
    for (size_t i = 0; i < count; i++) {
        const float luminance = luminance_of(rgb + 3 * i);
        if (luminance > 0) {
            log_sum += logf(luminance);
            lit++;
            brightest = luminance > brightest ? luminance : brightest;
        }
    }
    const float scale = (float)(TONEMAP_KEY / exp(log_sum / lit)), white = scale * brightest;
    for (size_t i = 0; i < count; i++) {
        const float level = scale * luminance_of(rgb + 3 * i);
        const float gain = scale * (1 + level / (white * white)) / (1 + level);
        for (size_t at = 3 * i; at < 3 * i + 3; at++) {
            const float linear = rgb[at] * gain < 1 ? rgb[at] * gain : 1;
            out[at] = (uint8_t)lrintf(255 * powf(linear, (float)(1 / TONEMAP_GAMMA)));
        }
    }
}

static void file_job(void) {
    int width = 0, height = 0;
    float *rgb = stbi_loadf("picture.hdr", &width, &height, NULL, 3);
    const size_t count = (size_t)width * (size_t)height;
    FILE *file = fopen("output.ppm", "wb");
    if (!rgb || !file) {
        job_fail("cannot open picture.hdr or output.ppm");
    }
    uint8_t *out = job_allocate(count * 3);
    tonemap(rgb, count, out);
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    fwrite(out, 3, count, file);
    fclose(file);
    free(out);
    free(rgb);
}

struct album {
    size_t pictures, pixels;
    uint8_t *rgbe, *out;
    float *rgb; // of one picture
};

static void map_album(void *context) {
    const struct album *album = context;
    const uint8_t *rgbe = album->rgbe;
    for (size_t picture = 0; picture < album->pictures; picture++) {
        for (size_t i = 0; i < album->pixels; i++, rgbe += 4) {
            const float scale = rgbe[3] ? ldexpf(1, rgbe[3] - 136) : 0;
            for (size_t channel = 0; channel < 3; channel++) {
                album->rgb[3 * i + channel] = (float)rgbe[channel] * scale;
            }
        }
        tonemap(album->rgb, album->pixels, album->out + picture * album->pixels * 3);
    }
}

static void album_job(void) {
    const size_t pictures = job_count("PICTURES"), pixels = pixels_from_settings();
    const size_t size = pictures * pixels * 3;
    struct album album = {pictures, pixels, job_load("picture", pictures * pixels * 4),
                          job_allocate(size), job_allocate(pixels * sizeof(float[3]))};
    job_time(
        &(struct trial){map_album, .context = &album, .output = album.out, .output_size = size});
    free(album.rgbe);
    free(album.out);
    free(album.rgb);
}

int main(int argc, char **argv) {
    static const struct job jobs[] = {{"file", file_job}, {"tonemap", album_job}};
    return job_main(argc, argv, jobs, LENGTH(jobs));
}
