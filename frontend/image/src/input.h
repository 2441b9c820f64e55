// Brings a file or a pipe into memory. Files are copied, not mapped: a mapped file that shrinks, or
// whose card is pulled out, would kill the app with SIGBUS.
#ifndef CLV_IMAGE_INPUT_H
#define CLV_IMAGE_INPUT_H

#include "bytes.h"
#include "call.h"

#define CLV_INPUT_SLACK 64 // readable bytes past the end, for decoders that copy whole vectors

typedef struct clv_input {
    clv_bytes bytes;       // the head of the file, and after clv_input_load() all of it
    cleave_buffer *buffer; // the loaded file, acquired for reading
    int fd;
    uint8_t *gathered; // what read() has given so far
    bool ended;        // whether that is everything
} clv_input;

// Reads enough to tell what the file is. clv_input_close() follows, whatever this returns.
cleave_status clv_input_open(clv_call *call, clv_input *input);
cleave_status clv_input_load(clv_call *call, clv_input *input);

// Gives back the memory of loaded bytes that will not be read again.
cleave_status clv_input_discard(clv_call *call, const clv_input *input, cleave_range bytes);

void clv_input_close(clv_input *input);

#endif
