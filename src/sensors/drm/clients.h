/* How busy each DRM client has kept a GPU. Only root sees other users' clients. */
#pragma once

#include "sensors/drm/fdinfo.h"
#include "sensors/drm/openers.h"
#include "sensors/source.h"

struct drm_client {
    struct drm_fdinfo info;
    int32_t pid;
    double busy_percent; /* at its last read */
    int64_t read_ns;
};

/* A GPU's. With no nodes, as when zeroed, it has none and looks for none. */
struct drm_clients {
    struct drm_openers *openers; /* shared by a source's GPUs */
    char pci_address[32];
    int minors[2]; /* of its card and render nodes */
    size_t minor_count;
    LIST(struct drm_client) list;
    int64_t round; /* the openers', at its last read */
};

/* `folder` is the PCI device's, and `openers` may be NULL. It looks at no process yet. */
void drm_clients_open(struct drm_clients *clients, struct drm_openers *openers, const char *folder,
                      const char *pci_address);
/*
 * Adds their use since the last call, and raises the error to theirs. False if no client has told
 * of its use. The GPU must be awake: xe wakes it to answer.
 */
bool drm_clients_add_use(struct drm_clients *clients, int64_t now_ns, struct device_use *use);
void drm_clients_free(struct drm_clients *clients);
