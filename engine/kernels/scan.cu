// Every kernel that backends/scan_launch.cpp can name.
#include "numeric.h"

#include "dialect.h"

#include "scan.h"
