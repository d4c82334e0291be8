add_library(stepped_clock MODULE stepped_clock.c)
