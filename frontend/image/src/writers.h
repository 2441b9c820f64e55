// The writers of each format.
#ifndef CLV_IMAGE_WRITERS_H
#define CLV_IMAGE_WRITERS_H

#include "bands.h"

// Gets a valid image in a pixel format that it takes.
typedef cleave_status clv_writer(clv_call *call, clv_output *output, const cleave_image *image);

clv_writer clv_write_png, clv_write_jpeg, clv_write_ppm, clv_write_pgm;

#endif
