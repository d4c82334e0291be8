/* What a column or a row measures, as far as its name tells: "gpu0", "Grace Power Socket 1". */
#pragma once

#include "formats/logs/cells/name_words.h"
#include "model/channel.h"

#define KIND_UNKNOWN KIND_COUNT
#define NO_NUMBER (-1)
#define NVIDIA_BRANDS "nvidia tesla geforce quadro"

enum vendor {
    VENDOR_UNKNOWN,
    VENDOR_NVIDIA,
    VENDOR_AMD,
    VENDOR_GRACE,
    VENDOR_GRAPHCORE,
    VENDOR_JETSON,
};

struct component {
    enum kind kind;
    enum vendor vendor;
    int number;
    char part[24];  /* "core", where it is only a part of that device */
    char label[24]; /* what the name says, where the kind is unknown */
    bool assumed;   /* the name did not give the kind */
};

struct component find_component(struct name_words words);
bool same_component(const struct component *a, const struct component *b);

/* How closely `outer` contains `inner`: 0 if it does not, and more the closer it is. */
int component_containment(const struct component *outer, const struct component *inner);

/* A channel's id: "nvidia:0", "grace:1:module". */
void component_write_id(const struct component *component, char *id, size_t size);

/* Whether the cell is a product name, such as "Tesla T4". */
bool names_a_gpu(const char *cell);
