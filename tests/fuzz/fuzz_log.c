/* Any bytes give a sound stream, which the analysis can add up, or a message. */
#include "analysis/analysis.h"
#include "formats/logs/import.h"
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

struct consumer {
    struct stream_check check;
    struct analysis *analysis;
};

static void take(void *self, const struct event *event)
{
    struct consumer *consumer = self;
    stream_check_sink(&consumer->check).take(&consumer->check, event);
    if (event->type == EVENT_ORIGIN) {
        analysis_free(consumer->analysis);
        consumer->analysis = analysis_new(&(struct analysis_options){0});
    }
    struct sink analysis = analysis_sink(consumer->analysis);
    analysis.take(analysis.self, event);
    if (event->type == EVENT_STOP) {
        struct summary summary;
        analysis_finish(consumer->analysis);
        require(analysis_summarise(consumer->analysis, event->time_ns, &summary));
        require(!(summary.total.energy_j < 0));
        summary_free(&summary);
    }
}

static void import(const uint8_t *data, size_t size, const struct import_options *options)
{
    struct consumer consumer = {0};
    struct error error = {0};
    int fd = open_bytes(data, size);
    bool ok = import_log(fd, "log", options, (struct sink){take, &consumer}, &error);
    require(ok ? consumer.check.stopped : error.message[0] != '\0');
    close(fd);
    analysis_free(consumer.analysis);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct import_options options[] = {
        {.log_step_s = 1},
        {.columns = "timestamp,index,power.draw", .timing = {0.1, 1}},
        {.log_step_s = 86400, .gpu_count = 3, .decimal_mark = ','},
        {.date_order = DATE_ORDER_YMD, .gpu_count = 1},
    };
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 0);
    import(data, size, &(struct import_options){0});
    import(data, size, &options[size % 4]);
    return 0;
}
