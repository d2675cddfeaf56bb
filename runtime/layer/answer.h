/* Answering a clGet...Info() call as a driver does. */
#ifndef KILN_RUNTIME_LAYER_ANSWER_H
#define KILN_RUNTIME_LAYER_ANSWER_H

#include <CL/cl.h>
#include <string.h>

/* The last three parameters of such a call. */
struct kiln_query {
    size_t size;
    void *value;
    size_t *size_ret;
};

static inline struct kiln_query kiln_query_of(size_t size, void *value, size_t *size_ret)
{
    return (struct kiln_query){size, value, size_ret};
}

/* Reports the answer's size, and checks that it fits. The caller fills `value`, if there is one. */
static inline cl_int kiln_answer_size(struct kiln_query query, size_t size)
{
    if (query.value && query.size < size)
        return CL_INVALID_VALUE;
    if (query.size_ret)
        *query.size_ret = size;
    return CL_SUCCESS;
}

static inline cl_int kiln_answer(struct kiln_query query, const void *value, size_t size)
{
    const cl_int code = kiln_answer_size(query, size);
    if (code == CL_SUCCESS && query.value)
        memcpy(query.value, value, size);
    return code;
}

static inline cl_int kiln_answer_text(struct kiln_query query, const char *text)
{
    return kiln_answer(query, text, strlen(text) + 1);
}

#endif
