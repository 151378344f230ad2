/* A DLL for Wine that passes the calls of CUDA's runtime or of cuFFT on to Linux's library, so that
 * the Windows program can be tested on a Linux machine's card. No package holds it.
 *
 * `pack` writes calls.inc, and LIBRARIES, the names to try. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define WINDOWS __attribute__((ms_abi))

typedef uintptr_t word;
typedef struct dim3 {
    unsigned x, y, z;
} dim3;

static void *find(const char *call)
{
    const char *const names[] = {LIBRARIES};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *library = dlopen(names[i], RTLD_NOW);
        void *found = library ? dlsym(library, call) : NULL;
        if (found)
            return found;
    }
    fprintf(stderr, "forwarder: there is no %s in %s\n", call, names[0]);
    abort();
}

/* Integers and pointers each take one word on both systems, and no call has more than ten. Those
 * that it does not have are read from the caller's stack, and never used. */
#define FORWARD(name)                                                                              \
    WINDOWS word forward_##name(word a, word b, word c, word d, word e, word f, word g, word h,    \
                                word i, word j)                                                    \
    {                                                                                              \
        word (*call)(word, word, word, word, word, word, word, word, word, word) = find(#name);    \
        return call(a, b, c, d, e, f, g, h, i, j);                                                 \
    }
#include "calls.inc"

/* The two systems pass a dim3 in different ways. */
WINDOWS int forward_cudaLaunchKernel(void *kernel, dim3 grid, dim3 block, void **arguments,
                                     size_t shared, void *stream)
{
    int (*call)(void *, dim3, dim3, void **, size_t, void *) = find("cudaLaunchKernel");
    return call(kernel, grid, block, arguments, shared, stream);
}

WINDOWS int forward___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream)
{
    int (*call)(dim3, dim3, size_t, void *) = find("__cudaPushCallConfiguration");
    return call(grid, block, shared, stream);
}
