#include "sensors/drm/clients.h"

#include "base/text.h"
#include "sensors/sysfs.h"
#include "sensors/use.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A judgement: drivers may book a task's time only when it ends or is switched out. */
#define ERROR_PERCENT 2

void drm_clients_open(struct drm_clients *clients, struct drm_openers *openers, const char *folder,
                      const char *pci_address)
{
    clients->openers = openers;
    COPY_STRING(clients->pci_address, pci_address);
    glob_t nodes;
    sysfs_find_below(folder, "drm/*", &nodes);
    for (size_t i = 0; openers && i < nodes.gl_pathc; i++) {
        int minor = drm_node_minor(basename(nodes.gl_pathv[i]));
        if (minor != DRM_NO_NODE && clients->minor_count < COUNT_OF(clients->minors))
            clients->minors[clients->minor_count++] = minor;
    }
    globfree(&nodes);
}

static bool read_fdinfo(const struct drm_clients *clients, const struct drm_file *file,
                        struct drm_fdinfo *info)
{
    bool is_ours = false;
    for (size_t i = 0; i < clients->minor_count; i++)
        is_ours |= clients->minors[i] == file->minor;
    if (!is_ours)
        return false;
    char name[48];
    char text[8192];
    snprintf(name, sizeof name, "%d/fdinfo/%d", file->pid, file->fd);
    long length = sysfs_read_bytes(clients->openers->proc, name, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    /* A container may have given the node another name. */
    return drm_fdinfo_parse(text, info) &&
           (!info->pci_address[0] || strcmp(info->pci_address, clients->pci_address) == 0);
}

/* NaN if it has worked, but over a time that is not known. */
static double engine_percent(struct drm_engine *engine, const struct drm_client *before,
                             int64_t now_ns)
{
    static const struct drm_engine unused;
    const struct drm_engine *last = drm_fdinfo_engine(&before->info, engine->name);
    last = last ? last : &unused;
    /* A counter may dip for a while, and the kernel asks readers to keep its highest value. */
    if (engine->busy <= last->busy) {
        engine->busy = last->busy;
        return 0;
    }
    int64_t start = engine->total_cycles ? last->total_cycles : before->read_ns;
    int64_t span = (engine->total_cycles ? engine->total_cycles : now_ns) - start;
    if (start == 0 || span <= 0)
        return NAN;
    return 100 * (double)(engine->busy - last->busy) / (double)span / (double)engine->capacity;
}

/* A client is as busy as its busiest class of engines. Returns the error. */
static double update(struct drm_client *client, struct drm_fdinfo *info, int64_t now_ns)
{
    double error_percent = ERROR_PERCENT;
    client->busy_percent = 0;
    for (size_t i = 0; i < info->engine_count; i++) {
        double percent = engine_percent(&info->engines[i], client, now_ns);
        if (isnan(percent))
            error_percent = 100;
        else
            client->busy_percent = fmax(client->busy_percent, fmin(percent, 100));
    }
    client->info = *info;
    client->read_ns = now_ns;
    return error_percent;
}

/* Runtimes open every GPU and desktops draw, so only one that has computed here is a holder. */
static bool has_computed(const struct drm_fdinfo *info)
{
    const struct drm_engine *engine = drm_fdinfo_engine(info, "compute");
    engine = engine ? engine : drm_fdinfo_engine(info, "ccs");
    return engine && engine->busy > 0;
}

static struct drm_client *find_client(struct drm_clients *clients, int64_t id,
                                      const struct drm_file *file)
{
    for (size_t i = 0; i < clients->list.count; i++)
        if (clients->list.items[i].info.client_id == id)
            return &clients->list.items[i];
    struct drm_client *client = LIST_ADD(&clients->list);
    if (client)
        client->read_ns = file->absent_ns;
    return client;
}

static void add_client(const struct drm_client *client, bool holds, struct device_use *use)
{
    struct process_use *row = holds || client->busy_percent > 0 ? use_row(use, client->pid) : NULL;
    if (!row)
        return;
    row->busy_percent = fmin(row->busy_percent + client->busy_percent, 100);
    row->holds |= holds;
}

/* Their counters went with them. Each is taken to have gone on as before for half of the time. */
static void add_closed_clients(struct drm_clients *clients, int64_t now_ns, struct device_use *use)
{
    size_t kept = 0;
    for (size_t i = 0; i < clients->list.count; i++) {
        struct drm_client *client = &clients->list.items[i];
        if (client->read_ns == now_ns) {
            clients->list.items[kept++] = *client;
            continue;
        }
        client->busy_percent /= 2;
        use->error_percent = fmax(use->error_percent, ERROR_PERCENT + client->busy_percent);
        add_client(client, false, use);
    }
    clients->list.count = kept;
}

bool drm_clients_add_use(struct drm_clients *clients, int64_t now_ns, struct device_use *use)
{
    if (clients->minor_count == 0)
        return false;
    /* The first GPU to be asked again starts the next round. */
    if (clients->round == clients->openers->round)
        drm_openers_update(clients->openers, now_ns);
    clients->round = clients->openers->round;

    for (size_t i = 0; i < clients->openers->files.count; i++) {
        struct drm_file *file = &clients->openers->files.items[i];
        struct drm_fdinfo info;
        if (!read_fdinfo(clients, file, &info))
            continue;
        struct drm_client *client = find_client(clients, info.client_id, file);
        file->absent_ns = now_ns; /* for a client that takes this one's descriptor */
        /* Descriptors that were duplicated or inherited lead to one client. */
        if (!client || client->read_ns == now_ns)
            continue;
        client->pid = file->pid;
        use->error_percent = fmax(use->error_percent, update(client, &info, now_ns));
        add_client(client, has_computed(&info), use);
    }
    bool is_told = false;
    for (size_t i = 0; i < clients->list.count; i++)
        is_told |= clients->list.items[i].info.engine_count > 0;
    add_closed_clients(clients, now_ns, use);
    return is_told;
}

void drm_clients_free(struct drm_clients *clients)
{
    free(clients->list.items);
}
