/* libcurl. It is loaded on demand, so that a build made without it can use the system's. */
#pragma once

#include "base/error.h"

/* As in its own header, against which the tests check them. */
enum {
    CURLE_OK = 0,
    CURLE_WRITE_ERROR = 23,
    CURLE_OPERATION_TIMEDOUT = 28,
    CURLE_PEER_FAILED_VERIFICATION = 60,
    CURLINFO_RESPONSE_CODE = 0x200002,
    CURLM_OK = 0,
    CURLOPT_WRITEDATA = 10001,
    CURLOPT_URL = 10002,
    CURLOPT_PROXY = 10004,
    CURLOPT_USERAGENT = 10018,
    CURLOPT_HEADERDATA = 10029,
    CURLOPT_CAINFO = 10065,
    CURLOPT_WRITEFUNCTION = 20011,
    CURLOPT_HEADERFUNCTION = 20079,
    CURLUE_OK = 0,
    CURLUPART_URL = 0,
    CURL_WAIT_POLLIN = 1,
};

typedef void CURL, CURLM, CURLU;

struct curl_waitfd {
    int fd;
    short events, revents;
};

struct CURLMsg {
    int msg;
    CURL *easy_handle;
    union {
        void *whatever;
        int result;
    } data;
};

/* Each is curl_NAME there. */
struct libcurl {
    CURL *(*easy_init)(void);
    int (*easy_setopt)(CURL *transfer, int option, ...);
    int (*easy_getinfo)(CURL *transfer, int what, ...);
    const char *(*easy_strerror)(int result);
    CURLM *(*multi_init)(void);
    int (*multi_add_handle)(CURLM *transfers, CURL *transfer);
    int (*multi_remove_handle)(CURLM *transfers, CURL *transfer);
    int (*multi_perform)(CURLM *transfers, int *running_count);
    int (*multi_wait)(CURLM *transfers, struct curl_waitfd *others, unsigned other_count,
                      int timeout_ms, int *ready_count);
    struct CURLMsg *(*multi_info_read)(CURLM *transfers, int *left_count);
    /* These are NULL before 7.62. RHEL 8 has 7.61. */
    CURLU *(*url)(void);
    int (*url_set)(CURLU *parts, int part, const char *text, unsigned flags);
    void (*url_cleanup)(CURLU *parts);
};

/* It can be used once libcurl_load() has succeeded. */
extern struct libcurl curl;

bool libcurl_load(struct error *error);
