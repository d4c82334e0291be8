/* The doctor's findings, for people and for scripts. */
#pragma once

#include "base/json_writer.h"
#include "render/text/page.h"
#include "tools/doctor/diagnosis.h"

void render_diagnoses(const struct diagnoses *diagnoses, struct page page);
/* Adds "verdict" and "channels" to an open object. */
void json_diagnoses(struct json *json, const struct diagnoses *diagnoses);
