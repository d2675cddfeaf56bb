#ifndef STEP_H
#define STEP_H
#define STEP 10
#endif
