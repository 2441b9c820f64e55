// The camera's steps with OpenCV: on whole frames, which its calls spread over the cores, and in
// bands of rows, which stay in cache from one step to the next.
#include "job/camera.h"
#include "peers/opencv.hpp"
#include <mutex>
#include <opencv2/imgproc.hpp>

namespace {

const cv::Range all_rows(0, CAMERA_HEIGHT);

// On huge pages, as Cleave's buffers are.
cv::Mat rgba_rows(int rows) {
    return {rows, CAMERA_WIDTH, CV_8UC4,
            job_allocate(sizeof(uint32_t[CAMERA_WIDTH]) * static_cast<size_t>(rows))};
}

// `soft` has the size of `rows`, which begin and end on even rows.
void convert_and_blur(const cv::Mat &frame, cv::Range rows, cv::Mat soft) {
    static thread_local cv::Mat spare = rgba_rows(CAMERA_HEIGHT);
    cv::Mat sharp = spare.rowRange(0, rows.size());
    const cv::Mat chroma =
        frame.rowRange(CAMERA_HEIGHT + rows.start / 2, CAMERA_HEIGHT + rows.end / 2);
    cv::cvtColorTwoPlane(frame.rowRange(rows), chroma.reshape(2), sharp, cv::COLOR_YUV2RGBA_NV12);
    // Unless it is isolated, part of a Mat gets a slower filter.
    cv::GaussianBlur(sharp, soft, {5, 5}, 0, 0, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
}

// calcHist uses one core, so both ways call it on bands.
class histogram {
  public:
    void add_green(const cv::Mat &rgba) {
        static thread_local cv::Mat part;
        const int green = 1, levels = 256;
        const float range[] = {0, levels}, *ranges = range;
        cv::calcHist(&rgba, 1, &green, cv::noArray(), part, 1, &levels, &ranges);
        const std::lock_guard<std::mutex> guard(lock);
        for (int level = 0; level < levels; level++) {
            counts[level] += static_cast<uint32_t>(part.at<float>(level));
        }
    }

    cv::Matx<uint8_t, 256, 1> table() const {
        cv::Matx<uint8_t, 256, 1> levels;
        camera_equalise(counts, levels.val);
        return levels;
    }

  private:
    std::mutex lock;
    uint32_t counts[256] = {};
};

template <typename Process> void play(Process process) {
    auto *ring =
        static_cast<uint8_t *>(job_load(CAMERA_FILE, size_t{CAMERA_RING} * CAMERA_FRAME_SIZE));
    const cv::Mat out = rgba_rows(CAMERA_HEIGHT);
    double seconds[CAMERA_FRAMES];
    for (size_t i = 0; i < CAMERA_FRAMES; i++) {
        const cv::Mat frame(CAMERA_HEIGHT * 3 / 2, CAMERA_WIDTH, CV_8U,
                            ring + i % CAMERA_RING * CAMERA_FRAME_SIZE, CAMERA_STRIDE);
        const double start = job_now();
        process(frame, out);
        seconds[i] = job_now() - start;
    }
    camera_report(seconds);
    job_write("output", 0, out.data, out.total() * out.elemSize());
    free(ring);
}

} // namespace

void camera_whole() {
    play([](const cv::Mat &frame, const cv::Mat &out) {
        histogram greens;
        convert_and_blur(frame, all_rows, out);
        each_band(CAMERA_HEIGHT, [&](cv::Range rows) { greens.add_green(out.rowRange(rows)); });
        cv::LUT(out, greens.table(), out);
    });
}

// A band is blurred with two more rows at each end, so the bands lie that far apart in `soft`.
void camera_in_bands() {
    const int halo = 2, band = static_cast<int>(job_count("BAND_ROWS"));
    const cv::Mat soft = rgba_rows(CAMERA_HEIGHT + 2 * halo * (CAMERA_HEIGHT / band));
    const auto shift = [&](cv::Range rows) { return rows.start / band * 2 * halo; };
    play([&](const cv::Mat &frame, const cv::Mat &out) {
        histogram greens;
        each_band(CAMERA_HEIGHT, [&](cv::Range rows) {
            const cv::Range wider = cv::Range(rows.start - halo, rows.end + halo) & all_rows;
            convert_and_blur(frame, wider, soft.rowRange(wider + shift(rows)));
            greens.add_green(soft.rowRange(rows + shift(rows)));
        });
        const auto table = greens.table();
        each_band(CAMERA_HEIGHT, [&](cv::Range rows) {
            cv::LUT(soft.rowRange(rows + shift(rows)), table, out.rowRange(rows));
        });
    });
}
