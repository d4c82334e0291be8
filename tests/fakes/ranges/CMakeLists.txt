# The programs beside it are built by the tests, against NVIDIA's and Kokkos's own headers.
add_library(fake_roctx SHARED roctx.c)
set_target_properties(fake_roctx PROPERTIES OUTPUT_NAME roctx64 SOVERSION 4)
target_link_options(fake_roctx PRIVATE LINKER:--default-symver)
