// Every kernel that backends/sweep_launch.cpp can name for a GPU.
#include "numeric.h"

#include "dialect.h"

#include "sweep_pattern.h"

#define BS_SWEEP_ON_GPU
#include "sweep.h"

// clang-format off
BS_sweep(0, 1) BS_sweep(0, 2) BS_sweep(0, 3)
BS_sweep(1, 1) BS_sweep(1, 2) BS_sweep(1, 3)
BS_sweep(2, 1) BS_sweep(2, 2) BS_sweep(2, 3)
BS_sweep(3, 1) BS_sweep(3, 2) BS_sweep(3, 3)
BS_sweep(4, 3)
    // clang-format on
