/* `joules jpwr`, which the program joules-jpwr shares. Only that one links libhdf5. */
#pragma once

#include "tools/jpwr/frame.h"

/* With no `render_hdf5`, it hands over to joules-jpwr if HDF5 files are wanted. */
int jpwr_main(char **words, frame_renderer *render_hdf5);
