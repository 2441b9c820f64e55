// What the OpenCV peers share.
#ifndef BENCH_OPENCV_HPP
#define BENCH_OPENCV_HPP

#include "job/job.h"
#include <opencv2/core.hpp>

// On all cores. OpenCV's own calls then stay on the core that makes them.
template <typename Body> void each_band(int rows, Body body) {
    const int band = static_cast<int>(job_count("BAND_ROWS"));
    cv::parallel_for_(cv::Range(0, (rows + band - 1) / band), [&](const cv::Range &bands) {
        for (int i = bands.start; i < bands.end; i++) {
            body(cv::Range(i * band, std::min(rows, (i + 1) * band)));
        }
    });
}

void tonemap();
void camera_whole();
void camera_in_bands();

#endif
