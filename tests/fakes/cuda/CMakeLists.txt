add_library(fake_cuda SHARED driver.c)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_compile_options(fake_cuda PRIVATE -Wno-missing-prototypes)
