/* Reads one URL with libcurl, and asks nothing else of anyone. */
#pragma once

#include "base/text.h"
#include "tools/tokens/curl/libcurl.h"
#include "tools/tokens/metrics.h"

/* It must not move once it is open, and lasts as long as the process. */
struct scraper {
    CURLM *transfers;
    CURL *transfer;
    struct text page;
    double start_in_header;
};

/* Sends nothing. No failure, here or below, quotes the URL, which may hold a password. */
bool scraper_open(struct scraper *scraper, const char *url, struct error *error);
/* Gives up at the deadline, or once stop_fd can be read unless that is -1. */
bool scraper_read(struct scraper *scraper, int64_t deadline_ns, int stop_fd,
                  struct server_reading *reading, struct error *error);
