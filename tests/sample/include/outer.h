#pragma once
#include "step.h"
