// Frames as text, by way of the schema's own descriptors.
#include "sim/world.h"
#include "wire.pb-c.h"
#include <stdarg.h>
#include <stdio.h>

enum { MOST_LISTED = 12 };

typedef struct text {
    const clv_sim *sim;
    char *at;
    size_t room;
} text;

__attribute__((format(printf, 2, 3))) static void add(text *to, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t wanted = (size_t)vsnprintf(to->at, to->room, format, values);
    va_end(values);
    const size_t added = MIN(wanted, to->room - 1);
    to->at += added;
    to->room -= added;
}

static void add_id(text *to, uint64_t id) {
    const clv_sim_node *node = clv_sim_find(to->sim, id);
    if (node) {
        add(to, "%s", node->name);
    } else {
        add(to, "#%04x", clv_sim_short_id(id));
    }
}

size_t clv_sim_field_size(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_MESSAGE:
    case PROTOBUF_C_TYPE_STRING:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

// How many values the field has. One that is zero counts as none.
static size_t count_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field) {
    static const char zeros[sizeof(ProtobufCBinaryData)];
    const char *base = (const char *)message;
    const void *quantifier = base + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return *(const size_t *)quantifier;
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        return *(const uint32_t *)quantifier == field->id;
    }
    const void *value = base + field->offset;
    return field->type == PROTOBUF_C_TYPE_STRING
               ? **(const char *const *)value != '\0'
               : memcmp(value, zeros, clv_sim_field_size(field->type)) != 0;
}

static void add_scalar(text *to, ProtobufCType type, const void *value) {
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES:
        add(to, "%zuB", ((const ProtobufCBinaryData *)value)->len);
        break;
    case PROTOBUF_C_TYPE_STRING:
        add(to, "\"%s\"", *(const char *const *)value);
        break;
    case PROTOBUF_C_TYPE_FIXED64:
        add_id(to, *(const uint64_t *)value);
        break;
    case PROTOBUF_C_TYPE_UINT64:
        add(to, "%llu", (unsigned long long)*(const uint64_t *)value);
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        add(to, "%.3g", *(const double *)value);
        break;
    case PROTOBUF_C_TYPE_FLOAT:
        add(to, "%.3g", *(const float *)value);
        break;
    default:
        add(to, "%u", *(const uint32_t *)value);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the message, which is a node's own
static void add_message(text *to, const ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (type == &clv__contact__descriptor || type == &clv__job__descriptor) {
        add_id(to, type == &clv__job__descriptor ? ((const Clv__Job *)message)->id
                                                 : ((const Clv__Contact *)message)->id);
        return;
    }
    add(to, "{");
    for (unsigned i = 0, shown = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        const size_t count = count_values(message, field);
        const void *member = (const char *)message + field->offset;
        const char *values =
            field->label == PROTOBUF_C_LABEL_REPEATED ? *(const char *const *)member : member;
        if (count > 0) {
            add(to, "%s%s=", shown++ ? " " : "", field->name);
        }
        for (size_t j = 0; j < MIN(count, MOST_LISTED); j++) {
            const void *value = values + j * clv_sim_field_size(field->type);
            add(to, "%s", j ? "," : "");
            if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
                add_message(to, *(const ProtobufCMessage *const *)value);
            } else {
                add_scalar(to, field->type, value);
            }
        }
        add(to, "%s", count > MOST_LISTED ? ",..." : "");
    }
    add(to, "}");
}

void clv_sim_frame_text(const clv_sim *sim, const void *frame, size_t size, char *line,
                        size_t capacity) {
    text to = {sim, line, capacity};
    Clv__Envelope *envelope = clv__envelope__unpack(NULL, size, frame);
    if (envelope) {
        envelope->version = 0;
        envelope->incarnation = envelope->incarnation > 1 ? envelope->incarnation : 0;
        envelope->from = envelope->n_route ? envelope->from : 0;
        add_message(&to, &envelope->base);
        clv__envelope__free_unpacked(envelope, NULL);
    } else {
        add(&to, "garbage");
    }
}
