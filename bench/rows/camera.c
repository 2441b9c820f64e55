// A camera's frames, from NV12 to blurred and equalised RGBA. Our side is the example's program.
#include "job/camera.h"
#include "driver/row.h"
#include "rows/picture.h"
#include <stdio.h>
#include <stdlib.h>

enum { PAN_RIGHT = 6, PAN_DOWN = 2 }; // pixels from one frame to the next

typedef uint8_t rgba_row[CAMERA_WIDTH][4];

static int clamp(int value, int most) {
    return value < 0 ? 0 : value > most ? most : value;
}

static size_t chroma_offset(size_t x, size_t y) {
    return CAMERA_LUMA_SIZE + y / 2 * CAMERA_STRIDE + x / 2 * 2;
}

// BT.601. Of the four pixels that share a chroma sample, the last gives it.
static void shoot(const uint8_t *scene, size_t scene_width, uint8_t *frame) {
    for (size_t y = 0; y < CAMERA_HEIGHT; y++) {
        for (size_t x = 0; x < CAMERA_WIDTH; x++) {
            const uint8_t *rgb = scene + (y * scene_width + x) * 3;
            const int r = rgb[0], g = rgb[1], b = rgb[2];
            uint8_t *uv = frame + chroma_offset(x, y);
            frame[y * CAMERA_STRIDE + x] = (uint8_t)((66 * r + 129 * g + 25 * b + 0x1080) >> 8);
            uv[0] = (uint8_t)((112 * b - 38 * r - 74 * g + 0x8080) >> 8);
            uv[1] = (uint8_t)((112 * r - 94 * g - 18 * b + 0x8080) >> 8);
        }
    }
}

// The frames pan across a tone-mapped picture.
static uint8_t *film(struct options options) {
    options.width = CAMERA_WIDTH + CAMERA_RING * PAN_RIGHT;
    options.height = CAMERA_HEIGHT + CAMERA_RING * PAN_DOWN;
    const struct picture picture = picture_choose(&options, 0, 0);
    uint8_t *scene = job_allocate(picture.width * picture.height * 3);
    picture_tonemap(&picture, scene);
    uint8_t *frames = job_allocate((size_t)CAMERA_RING * CAMERA_FRAME_SIZE);
    for (size_t i = 0; i < CAMERA_RING; i++) {
        shoot(scene + i * (PAN_DOWN * picture.width + PAN_RIGHT) * 3, picture.width,
              frames + i * CAMERA_FRAME_SIZE);
    }
    free(scene);
    free(picture.rgbe);
    return frames;
}

// BT.601 in 20-bit fixed point.
static void convert_plainly(const uint8_t *frame, rgba_row *sharp) {
    for (size_t y = 0; y < CAMERA_HEIGHT; y++) {
        for (size_t x = 0; x < CAMERA_WIDTH; x++) {
            const uint8_t *uv = frame + chroma_offset(x, y);
            const int u = uv[0] - 128, v = uv[1] - 128;
            const int grey = clamp(frame[y * CAMERA_STRIDE + x] - 16, 255) * 1220542 + (1 << 19);
            const int tints[] = {1673527 * v, -852492 * v - 409993 * u, 2116026 * u};
            for (size_t channel = 0; channel < 3; channel++) {
                sharp[y][x][channel] = (uint8_t)clamp((grey + tints[channel]) >> 20, 255);
            }
            sharp[y][x][3] = 255;
        }
    }
}

static uint8_t blur_plainly(rgba_row *sharp, int x, int y, int channel) {
    static const int weights[] = {1, 4, 6, 4, 1};
    int sum = 128;
    for (int j = 0; j < 5; j++) {
        for (int i = 0; i < 5; i++) {
            const int row = clamp(y + j - 2, CAMERA_HEIGHT - 1);
            const int column = clamp(x + i - 2, CAMERA_WIDTH - 1);
            sum += weights[j] * weights[i] * sharp[row][column][channel];
        }
    }
    return (uint8_t)(sum >> 8);
}

static void write_expected(const uint8_t *frame) {
    const size_t size = CAMERA_HEIGHT * sizeof(rgba_row);
    rgba_row *sharp = job_allocate(size), *soft = job_allocate(size);
    uint32_t histogram[256] = {0};
    convert_plainly(frame, sharp);
    for (int y = 0; y < CAMERA_HEIGHT; y++) {
        for (int x = 0; x < CAMERA_WIDTH; x++) {
            for (int channel = 0; channel < 4; channel++) {
                soft[y][x][channel] = blur_plainly(sharp, x, y, channel);
            }
            histogram[soft[y][x][1]]++;
        }
    }
    uint8_t table[256], *bytes = (uint8_t *)soft;
    camera_equalise(histogram, table);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = table[bytes[i]];
    }
    job_write("expected", 0, bytes, size);
    free(sharp);
    free(soft);
}

static void prepare(struct stage *stage) {
    const size_t last = (CAMERA_FRAMES - 1) % CAMERA_RING;
    uint8_t *frames = film(*stage->options);
    job_write(CAMERA_FILE, 0, frames, (size_t)CAMERA_RING * CAMERA_FRAME_SIZE);
    write_expected(frames + last * CAMERA_FRAME_SIZE);
    free(frames);
}

// The program prints each frame's milliseconds.
static void play(void) {
    char command[128];
    snprintf(command, sizeof command, "exec camera %s %d %d %d %d output \"$DEVICES\"", CAMERA_FILE,
             CAMERA_WIDTH, CAMERA_HEIGHT, CAMERA_STRIDE, CAMERA_FRAMES);
    FILE *program = popen(command, "r");
    double seconds[CAMERA_FRAMES];
    size_t frames = 0;
    for (double ms; program && frames < CAMERA_FRAMES && fscanf(program, "%lf", &ms) == 1;) {
        seconds[frames++] = ms / 1e3;
    }
    if (!program || pclose(program) || frames < CAMERA_FRAMES) {
        job_fail("the camera example failed after %zu frames", frames);
    }
    camera_report(seconds);
}

const struct row camera = {
    .id = "camera",
    .title = "1080p frames: convert, blur, equalise; 99th percentile",
    .prepare = prepare,
    .job = play,
    .peers = {{"OpenCV", "bench-opencv camera-bands", .settings = "BAND_ROWS=36|90|270"},
              {"OpenCV, not in bands", "bench-opencv camera", .settings = "BAND_ROWS=90"}},
    .goal = 2,
};
