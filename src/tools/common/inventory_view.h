/* This machine's channels and sources, for people and for scripts. */
#pragma once

#include "base/json_writer.h"
#include "render/text/page.h"
#include "sensors/inventory.h"
#include "tools/common/output_file.h"

void render_inventory_table(const struct inventory *inventory, struct page page);
void render_inventory_json(const struct inventory *inventory, struct text *out);

/* The last part of each: the notes on the machine, and why any source is absent. */
void render_sources(const struct inventory *inventory, struct page page);
void json_sources(struct json *json, const struct inventory *inventory);

/* Closes the file and frees both texts. JSON on stdout displaces the table. Returns the status. */
int print_table_and_json(struct text *table, struct text *json, struct output_file *file);
