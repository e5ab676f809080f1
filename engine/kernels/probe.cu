// Every kernel that backends/probe_launch.cpp can name.
#include "numeric.h"

#include "dialect.h"

#include "probe.h"
