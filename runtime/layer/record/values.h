/* How `kiln record --values` tells the recorder to keep the values of kernels' arguments. */
#ifndef KILN_RUNTIME_LAYER_RECORD_VALUES_H
#define KILN_RUNTIME_LAYER_RECORD_VALUES_H

#define KILN_RECORD_VALUES "KILN_RECORD_VALUES"

#endif
