#include "tools/tokens/curl/scraper.h"

#include "base/clock.h"
#include "base/number.h"
#include "tools/tokens/count.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PAGE_MIB 16 /* a judgement: a page has tens of kB for each engine */
#define START_HEADER "Process-Start-Time-Unix:" /* llama.cpp's only sign of its start */

static size_t take_body(char *bytes, size_t size, size_t count, void *self)
{
    struct text *page = self;
    if (page->length + size * count > (size_t)MAX_PAGE_MIB << 20)
        return 0;
    text_add_bytes(page, bytes, size * count);
    return page->failed ? 0 : size * count;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *self)
{
    char line[64] = {0};
    memcpy(line, bytes, size * count < sizeof line ? size * count : sizeof line - 1);
    if (strncasecmp(line, START_HEADER, strlen(START_HEADER)) == 0) {
        const char *value = line + strlen(START_HEADER);
        value += strspn(value, " \t");
        scan_decimal(&value, self);
    }
    return size * count;
}

/* libcurl would mend a wrong number of slashes, and so might take the path for the host. */
static bool is_web_url(const char *url)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return false;
    const char *host = strstr(url, "://") + 3;
    if (*host == '/' || *host == '\0')
        return false;
    if (!curl.url)
        return true; /* any other fault shows at the first reading */
    CURLU *parts = curl.url();
    bool is_sound = parts && curl.url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl.url_cleanup(parts);
    return is_sound;
}

bool scraper_open(struct scraper *scraper, const char *url, struct error *error)
{
    if (!libcurl_load(error))
        return false;
    if (!is_web_url(url))
        return fail(error, "the URL is malformed; write it as in http://localhost:8000/metrics");
    CURL *transfer = curl.easy_init();
    *scraper = (struct scraper){.transfers = curl.multi_init(), .transfer = transfer};
    const char *authorities = getenv("CURL_CA_BUNDLE");
    /* Redirects and .netrc are off unless asked for. An empty proxy overrides the environment. */
    bool failed =
        !transfer || !scraper->transfers || curl.easy_setopt(transfer, CURLOPT_URL, url) ||
        curl.easy_setopt(transfer, CURLOPT_PROXY, "") ||
        (authorities && *authorities && curl.easy_setopt(transfer, CURLOPT_CAINFO, authorities)) ||
        curl.easy_setopt(transfer, CURLOPT_USERAGENT, "joules/" JOULES_VERSION) ||
        curl.easy_setopt(transfer, CURLOPT_WRITEFUNCTION, take_body) ||
        curl.easy_setopt(transfer, CURLOPT_WRITEDATA, &scraper->page) ||
        curl.easy_setopt(transfer, CURLOPT_HEADERFUNCTION, take_header) ||
        curl.easy_setopt(transfer, CURLOPT_HEADERDATA, &scraper->start_in_header);
    return !failed || fail(error, "libcurl could not be set up; check that it speaks HTTP");
}

static int fetch(struct scraper *scraper, int64_t deadline_ns, int stop_fd)
{
    text_consume(&scraper->page, scraper->page.length);
    scraper->start_in_header = NAN;
    int result = CURLE_OPERATION_TIMEDOUT;
    struct curl_waitfd stop = {.fd = stop_fd, .events = CURL_WAIT_POLLIN};
    int count;
    curl.multi_add_handle(scraper->transfers, scraper->transfer);
    while (curl.multi_perform(scraper->transfers, &count) == CURLM_OK) {
        const struct CURLMsg *done = curl.multi_info_read(scraper->transfers, &count);
        int64_t left_ms = (deadline_ns - monotonic_ns()) / NS_PER_MS;
        if (done)
            result = done->data.result;
        if (done || left_ms <= 0 || poll(&(struct pollfd){stop_fd, POLLIN, 0}, 1, 0) > 0)
            break;
        curl.multi_wait(scraper->transfers, &stop, 1, (int)left_ms, NULL);
    }
    curl.multi_remove_handle(scraper->transfers, scraper->transfer);
    return result;
}

static const char *remedy_for(long status)
{
    if (status >= 300 && status < 400)
        return "joules follows no redirect, so give the final URL; for some servers that ends in "
               "/metrics/";
    if (status == 401 || status == 403)
        return "Give a user and password in the URL, or let /metrics be read without a key";
    /* llama.cpp answers 501 without --metrics, and 503 while it loads. */
    return status < 500 || status == 501 ? METRICS_REMEDY : "Wait until the server is ready";
}

bool scraper_read(struct scraper *scraper, int64_t deadline_ns, int stop_fd,
                  struct server_reading *reading, struct error *error)
{
    int result = fetch(scraper, deadline_ns, stop_fd);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return fail(error, "did not answer within %g s. Check that it is up, and not overloaded",
                    SERVER_PATIENCE_S);
    if (result == CURLE_WRITE_ERROR)
        return fail(error, "sent over %d MiB. " METRICS_REMEDY, MAX_PAGE_MIB);
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return fail(error, "had a certificate that could not be verified. Check the URL's host, "
                           "and name the authority's file in CURL_CA_BUNDLE");
    if (result != CURLE_OK)
        return fail(error, "could not be read (%s). Check the URL, and that the server is up",
                    curl.easy_strerror(result));
    long status = 0;
    curl.easy_getinfo(scraper->transfer, CURLINFO_RESPONSE_CODE, &status);
    if (status != 200)
        return fail(error, "answered with status %ld. %s", status, remedy_for(status));
    const char *page = text_string(&scraper->page);
    if (strlen(page) != scraper->page.length || !server_metrics_parse(page, reading))
        return fail(error, "sent a page with no token counter that can be read. " METRICS_REMEDY);
    reading->starts[START_IN_HEADER] = scraper->start_in_header;
    return true;
}
