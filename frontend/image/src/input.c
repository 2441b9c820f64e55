#include "input.h"

#include <cleave/pixels.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 64 << 10, CHUNK_SIZE = 256 << 10, CANCEL_POLL_MS = 50 };

static cleave_status fail_to_read(clv_call *call) {
    return CLV_FAIL(call, CLEAVE_SYSTEM, "cannot read: %s", strerror(errno));
}

// Four floats a pixel are the most that is usual, and this also stops an endless stream.
static cleave_status check_size(clv_call *call, uint64_t size) {
    if (size / 16 > CLEAVE_MAX_PIXELS || size > SIZE_MAX / 4) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "the file is too large to be a picture");
    }
    return CLEAVE_OK;
}

// Reads on until `wanted` bytes are gathered or the input ends. A silent pipe can be cancelled.
static cleave_status gather(clv_call *call, clv_input *input, size_t wanted) {
    size_t size = input->gathered ? clv_left(input->bytes) : 0;
    uint8_t *memory = realloc(input->gathered, wanted);
    if (!memory) {
        return CLV_FAIL(call, CLEAVE_NO_MEMORY, "no memory for %zu bytes of the file", wanted);
    }
    input->gathered = memory;
    while (size < wanted && !input->ended) {
        if (clv_call_poll(call)) {
            return CLEAVE_CANCELLED;
        }
        if (poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, CANCEL_POLL_MS) == 0) {
            continue;
        }
        ssize_t got = read(input->fd, memory + size, wanted - size);
        if (got < 0 && errno != EINTR && errno != EAGAIN) {
            return fail_to_read(call);
        }
        size += got > 0 ? (size_t)got : 0;
        input->ended = got == 0;
    }
    input->bytes = (clv_bytes){memory, memory + size};
    return CLEAVE_OK;
}

cleave_status clv_input_open(clv_call *call, clv_input *input) {
    *input = (clv_input){.fd = open(call->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
    return input->fd < 0 ? fail_to_read(call) : gather(call, input, HEAD_SIZE);
}

static cleave_status create_buffer(clv_call *call, clv_input *input, size_t size) {
    return clv_check(call,
                     cleave_buffer_create(call->runtime, size + CLV_INPUT_SLACK, &input->buffer));
}

static cleave_status hold_buffer(clv_call *call, clv_input *input, size_t size) {
    void *data;
    cleave_status status = cleave_buffer_acquire(input->buffer, CLEAVE_ALL, CLEAVE_READ, &data);
    if (!status) {
        input->bytes = (clv_bytes){data, (uint8_t *)data + size};
    }
    return clv_check(call, status);
}

static cleave_status load_stream(clv_call *call, clv_input *input) {
    cleave_status status = CLEAVE_OK;
    while (!status && !input->ended) {
        size_t so_far = clv_left(input->bytes);
        status = check_size(call, so_far);
        status = status ? status : gather(call, input, 2 * so_far);
    }
    if (status) {
        return status;
    }
    size_t size = clv_left(input->bytes);
    const cleave_range bytes = {0, size}; // not the slack, which stays zero
    void *data;
    status = create_buffer(call, input, size);
    if (!status) {
        status = clv_check(call, cleave_buffer_acquire(input->buffer, bytes, CLEAVE_WRITE, &data));
    }
    if (status) {
        return status;
    }
    memcpy(data, input->gathered, size);
    cleave_buffer_release(input->buffer, bytes);
    free(input->gathered);
    input->gathered = NULL;
    return hold_buffer(call, input, size);
}

typedef struct open_file {
    int fd;
    size_t size;
} open_file;

static cleave_status load_chunks(const cleave_piece *piece) {
    const open_file *file = piece->args[0];
    uint8_t *memory = piece->args[1];
    size_t end = clv_least(piece->end * CHUNK_SIZE, file->size);
    for (size_t at = piece->begin * CHUNK_SIZE; at < end;) {
        ssize_t got = pread(file->fd, memory + at, end - at, (off_t)at);
        if (got == 0 || (got < 0 && errno != EINTR)) {
            return CLEAVE_SYSTEM;
        }
        at += got > 0 ? (size_t)got : 0;
    }
    return CLEAVE_OK;
}

// Copying from the page cache, and faulting in the memory to copy to, both gain from more cores.
static cleave_status load_file(clv_call *call, clv_input *input, size_t size) {
    static const cleave_kernel kernel = {.name = "image_load", .host = load_chunks};
    open_file file = {input->fd, size};
    size_t chunks = clv_parts(size, CHUNK_SIZE);
    cleave_status status = create_buffer(call, input, chunks * CHUNK_SIZE);
    if (status) {
        return status;
    }
    cleave_task_desc task = {
        .kernel = &kernel,
        .count = chunks,
        .args = {cleave_value(file), cleave_out_slice(input->buffer, CHUNK_SIZE)}};
    status = clv_check(call, cleave_run(call->runtime, &task));
    if (status == CLEAVE_SYSTEM) {
        return CLV_FAIL(call, status, "cannot read: the device failed or the file shrank");
    }
    return status ? status : hold_buffer(call, input, size);
}

cleave_status clv_input_load(clv_call *call, clv_input *input) {
    struct stat file;
    if (fstat(input->fd, &file) != 0) {
        return fail_to_read(call);
    }
    if (!S_ISREG(file.st_mode) || file.st_size <= HEAD_SIZE) {
        return load_stream(call, input);
    }
    cleave_status status = check_size(call, (uint64_t)file.st_size);
    return status ? status : load_file(call, input, (size_t)file.st_size);
}

cleave_status clv_input_discard(clv_call *call, const clv_input *input, cleave_range bytes) {
    void *data;
    cleave_buffer_release(input->buffer, CLEAVE_ALL);
    cleave_status status = cleave_buffer_discard(input->buffer, bytes);
    status = status ? status : cleave_buffer_acquire(input->buffer, CLEAVE_ALL, CLEAVE_READ, &data);
    return clv_check(call, status);
}

void clv_input_close(clv_input *input) {
    if (input->buffer) {
        cleave_buffer_release(input->buffer, CLEAVE_ALL);
        cleave_buffer_destroy(input->buffer);
    }
    free(input->gathered);
    if (input->fd >= 0) {
        close(input->fd);
    }
}
