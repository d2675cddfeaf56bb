/*
 * Tuning local sizes, as `kiln tune` and libkiln-tensor do it. <kiln/tensor.h> includes this.
 *
 * A local size is tuned for one kernel, variant, global size and device. The launch keeps its
 * default unless both of these hold, and the note in the tuning file then says why.
 *
 * - The kernel cannot tell its work-group. No run can show that, so Kiln reads the source, through
 *   every call, macro and branch of an #if. It skips a kernel that can reach a query such as
 *   get_local_id(), local memory, a barrier, a function of groups or sub-groups, atomics, printf(),
 *   pipes, enqueue_kernel() or a program-scope variable. It also skips one that requires a size, or
 *   that it cannot follow: asm, __builtin_*, a driver's header, trigraphs, digraphs or no source.
 * - Every size gives the same bits, on copies of the buffers. This finds data races. The default's
 *   own run must repeat itself, and must change a buffer to more than one value, or it proves
 *   nothing. libkiln-tensor uses the op's own data, and then tries again in the next context.
 *
 * The tuner replaces the default only for a clear gain. It times the default several times, and
 * takes one of the fastest runs as the mark. Another size wins only if its median is at least 5%
 * below that mark. Of sizes that cannot be told apart the earliest wins, so reruns agree.
 */
#ifndef KILN_TUNING_H
#define KILN_TUNING_H

/*
 * How hard to search for a local size, at the first run that has no stored result. Sizes are cut to
 * divide the global size, and to what the kernel and the device accept.
 */
typedef enum kiln_tuning_level {
    KILN_TUNING_NONE = 0,      /* use stored results only */
    KILN_TUNING_RAPID = 1,     /* four sizes that suit the device, timed up to 16 times each */
    KILN_TUNING_NORMAL = 2,    /* also groups of 64, 256 and 1024 items in each width; 32 times */
    KILN_TUNING_EXHAUSTIVE = 3 /* also all powers of two, up to 4096 items; 64 times */
} kiln_tuning_level;

#endif
