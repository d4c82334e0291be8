/* The summary as JSON. */
#pragma once

#include "base/json_writer.h"
#include "model/summary.h"

void render_json(const struct summary *summary, struct text *out);
void json_notes(struct json *json, const char *key, const struct notes *notes);
