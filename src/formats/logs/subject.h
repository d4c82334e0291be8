/* What a column or a row measures, as far as its name tells: "gpu0", "Grace Power Socket 1". */
#pragma once

#include "formats/logs/words.h"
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

struct subject {
    enum kind kind;
    enum vendor vendor;
    int number;
    char part[24];  /* "core", where it is only a part of that device */
    char label[24]; /* what the name says, where the kind is unknown */
    bool assumed;   /* the name did not give the kind */
};

struct subject find_subject(struct words words);
bool same_subject(const struct subject *a, const struct subject *b);

/* Whether the name said nothing at all, as in "power_w". */
bool subject_is_blank(const struct subject *subject);

/* How closely `outer` contains `inner`: 0 if it does not, and more the closer it is. */
int subject_containment(const struct subject *outer, const struct subject *inner);

/* A channel's id: "nvidia:0", "grace:1:module". */
void subject_write_id(const struct subject *subject, char *id, size_t size);

/* Whether the cell is a product name, such as "Tesla T4". */
bool names_a_gpu(const char *cell);
