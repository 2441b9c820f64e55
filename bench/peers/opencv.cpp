#include "peers/opencv.hpp"

int main(int argc, char **argv) {
    static const job jobs[] = {
        {"tonemap", tonemap}, {"camera", camera_whole}, {"camera-bands", camera_in_bands}};
    return job_main(argc, argv, jobs, LENGTH(jobs));
}
