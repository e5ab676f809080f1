#ifndef STEP_H
#define STEP_H
#include "real.h"
typedef struct {
    int add;
    float scale;
    char negate;
} Step;
#endif
