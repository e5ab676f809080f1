#pragma once
typedef REAL real;
#include "step.h"
