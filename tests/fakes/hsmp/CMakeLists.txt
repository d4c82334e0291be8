add_library(fake_hsmp MODULE device.c)
