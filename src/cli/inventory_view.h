/* This machine's channels and sources, for people and for scripts. */
#pragma once

#include "monitor/inventory.h"
#include "report/page.h"

void render_inventory_table(const struct inventory *inventory, struct page page);
void render_inventory_json(const struct inventory *inventory, struct text *out);
