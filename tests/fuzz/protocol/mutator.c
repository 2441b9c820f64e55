// Changing bytes seldom gives a field that was zero a value, or a number more digits, because every
// enclosing length must change too. So half of all mutations edit a decoded frame.
#include "sim/world.h"
#include "stage.h"
#include "wire.pb-c.h"
#include <float.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static void change_number(clv_dice *dice, ProtobufCType type, void *value) {
    static const double reals[] = {0, -1, 1e-30, 1e-3, 1, 1e9, FLT_MAX, INFINITY, NAN};
    const double real = reals[clv_dice_pick(dice, 0, sizeof reals / sizeof *reals - 1)];
    if (type == PROTOBUF_C_TYPE_FLOAT) {
        *(float *)value = (float)real;
    } else if (type == PROTOBUF_C_TYPE_DOUBLE) {
        *(double *)value = real;
    } else {
        uint64_t old = 0;
        memcpy(&old, value, clv_sim_field_size(type));
        const uint64_t bases[] = {old, old, 0, (uint64_t)1 << clv_dice_pick(dice, 0, 63)};
        const uint64_t number = bases[clv_dice_pick(dice, 0, 3)] + clv_dice_pick(dice, 0, 4) - 2;
        memcpy(value, &number, clv_sim_field_size(type));
    }
}

static bool is_number(ProtobufCType type) {
    return type != PROTOBUF_C_TYPE_MESSAGE && type != PROTOBUF_C_TYPE_STRING &&
           type != PROTOBUF_C_TYPE_BYTES;
}

// One of the field's values, which may be a new one at the end of a list. Null if it has none.
static void *pick_value(clv_dice *dice, ProtobufCMessage *message,
                        const ProtobufCFieldDescriptor *field) {
    void *member = (char *)message + field->offset;
    void *quantifier = (char *)message + field->quantifier_offset;
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        const bool is_other =
            (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && *(uint32_t *)quantifier != field->id;
        return is_other ? NULL : member;
    }
    char **list = member;
    size_t *count = quantifier;
    const size_t size = clv_sim_field_size(field->type);
    if (is_number(field->type) && clv_dice_chance(dice, 0.3)) {
        *list = clv_sim_need(reallocarray(*list, *count + 1, size));
        return memset(*list + (*count)++ * size, 0, size);
    }
    return *count ? *list + clv_dice_roll(dice) % *count * size : NULL;
}

// Walks down at random. False if it has come to nothing that it can change.
static bool change_field(clv_dice *dice, ProtobufCMessage *message) {
    while (message && message->descriptor->n_fields > 0) {
        const ProtobufCMessageDescriptor *type = message->descriptor;
        const ProtobufCFieldDescriptor *field =
            &type->fields[clv_dice_pick(dice, 0, type->n_fields - 1)];
        void *value = pick_value(dice, message, field);
        for (unsigned i = 0; !value && i < type->n_fields; i++) { // the chosen one of a oneof
            field = &type->fields[type->n_fields - 1 - i];
            value = pick_value(dice, message, field);
        }
        if (value && is_number(field->type)) {
            change_number(dice, field->type, value);
            return true;
        }
        message = value && field->type == PROTOBUF_C_TYPE_MESSAGE ? *(void **)value : NULL;
    }
    return false;
}

// Rewrites the frame of the cue that ends at `end`. Returns the script's new size, or 0.
static size_t edit_frame(clv_dice *dice, uint8_t *script, size_t size, size_t capacity, size_t end,
                         struct cue cue, size_t bytes) {
    uint8_t *frame = script + end - bytes;
    Clv__Envelope *envelope = clv__envelope__unpack(NULL, bytes, frame);
    const size_t packed = envelope && change_field(dice, &envelope->base)
                              ? clv__envelope__get_packed_size(envelope)
                              : 0;
    const bool fits = packed > 0 && packed <= UINT16_MAX && size - bytes + packed <= capacity;
    if (fits) {
        memmove(frame + packed, script + end, size - end);
        clv__envelope__pack(envelope, frame);
        cue = cue_of(ACT_FRAME, cue.node, cue.other, packed);
        memcpy(frame - sizeof cue, &cue, sizeof cue);
    }
    clv__envelope__free_unpacked(envelope, NULL);
    return fits ? size - bytes + packed : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    clv_dice dice = {seed};
    struct cue cue, chosen = {0};
    size_t frames = 0, end = 0, chosen_bytes = 0;
    for (size_t at = 0, bytes; cue_read(data, size, &at, &cue, &bytes);) {
        if (cue.action == ACT_FRAME && clv_dice_roll(&dice) % ++frames == 0) {
            chosen = cue;
            chosen_bytes = bytes;
            end = at;
        }
    }
    const size_t edited = frames > 0 && seed % 2
                              ? edit_frame(&dice, data, size, capacity, end, chosen, chosen_bytes)
                              : 0;
    return edited ? edited : LLVMFuzzerMutate(data, size, capacity);
}
