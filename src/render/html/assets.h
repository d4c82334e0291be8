/* The files of assets/, which cmake/embed.cmake turns into strings. */
#pragma once

extern const unsigned char page_style[];
extern const unsigned char page_script[];
