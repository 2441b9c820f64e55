// Tone mapping from file to file with OpenCV. Its own Tonemap classes are other operators, so this
// one is made of array calls. Those use one core; bands of rows give them all, and stay in cache.
#include "job/workloads.h"
#include "peers/opencv.hpp"
#include <mutex>
#include <opencv2/imgcodecs.hpp>

namespace {

cv::Mat luminance_of(const cv::Mat &bgr) {
    cv::Mat luminance;
    cv::transform(bgr, luminance, cv::Matx13d(BLUE_WEIGHT, GREEN_WEIGHT, RED_WEIGHT));
    return luminance;
}

struct curve {
    double scale, white;
};

curve measure(const cv::Mat &picture) {
    std::mutex lock;
    double log_sum = 0, lit = 0, brightest = 0;
    each_band(picture.rows, [&](cv::Range rows) {
        cv::Mat luminance = luminance_of(picture.rowRange(rows));
        const double band_brightest = cv::norm(luminance, cv::NORM_INF);
        const int band_lit = cv::countNonZero(luminance);
        if (static_cast<size_t>(band_lit) < luminance.total()) {
            luminance.setTo(1, luminance == 0);
        }
        cv::log(luminance, luminance);
        const double band_sum = cv::sum(luminance)[0];
        const std::lock_guard<std::mutex> guard(lock);
        log_sum += band_sum;
        lit += band_lit;
        brightest = std::max(brightest, band_brightest);
    });
    const double scale = TONEMAP_KEY / std::exp(log_sum / lit);
    return {scale, scale * brightest};
}

void map_band(cv::Mat bgr, cv::Mat out, curve by) {
    const cv::Mat level = luminance_of(bgr) * by.scale;
    cv::Mat gain, gains;
    cv::divide(level / (by.white * by.white) + 1, level + 1, gain, by.scale);
    cv::merge(std::vector<cv::Mat>(3, gain), gains);
    cv::multiply(bgr, gains, gains);
    cv::pow(gains, 1 / TONEMAP_GAMMA, bgr);
    bgr.convertTo(out, CV_8U, 255);
}

} // namespace

// With no parameters, imwrite takes its quickest settings for PNG.
void tonemap() {
    const cv::Mat picture = cv::imread("picture.hdr", cv::IMREAD_UNCHANGED);
    if (picture.empty()) {
        job_fail("cannot read picture.hdr");
    }
    const cv::Mat out(picture.size(), CV_8UC3);
    const curve by = measure(picture);
    each_band(picture.rows,
              [&](cv::Range rows) { map_band(picture.rowRange(rows), out.rowRange(rows), by); });
    cv::imwrite("output.png", out);
}
