/* A snapshot in Prometheus' text format. An unknown figure has no sample. */
#pragma once

#include "base/text.h"
#include "model/snapshot.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void render_prometheus(const struct snapshot *snapshot, struct text *out);
