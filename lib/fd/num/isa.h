/*
 * Each file in a folder named kernel/ is compiled once for each instruction set. The kernels.h
 * beside that folder lists its functions as X(isa, result, name, parameters), and a table of them
 * is picked at run time.
 */
#ifndef FD_NUM_ISA_H
#define FD_NUM_ISA_H

typedef enum { FD_PORTABLE, FD_AVX2, FD_AVX512, FD_ISAS } fd_isa;

/* The widest that the build and the processor have, or the one that FDHMM_ISA names. */
fd_isa fd_chosen_isa(void);
const char *fd_isa_name(fd_isa isa);
/* Fails if FDHMM_ISA names a set that this build or this processor lacks. */
int fd_check_kernels(void);

/* The set that this file is being compiled for. */
#ifndef FD_ISA
#define FD_ISA portable
#endif
#ifdef FD_HAVE_AVX2
#define FD_IF_AVX2(...) __VA_ARGS__
#else
#define FD_IF_AVX2(...)
#endif
#ifdef FD_HAVE_AVX512
#define FD_IF_AVX512(...) __VA_ARGS__
#else
#define FD_IF_AVX512(...)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declarators. */
#define FD_KERNEL_NAME(isa, name) fd_##isa##_##name
#define FD_KERNEL_PROTOTYPE(isa, result, name, parameters)                                         \
    result FD_KERNEL_NAME(isa, name) parameters;
#define FD_KERNEL_MEMBER(isa, result, name, parameters) result(*name) parameters;
#define FD_KERNEL_ADDRESS(isa, result, name, parameters) FD_KERNEL_NAME(isa, name),

/* Declares the kernels in `list`, the type table_set, and the function table() that gives one. */
#define FD_KERNEL_TABLE(table, list)                                                               \
    list(FD_KERNEL_PROTOTYPE, portable) list(FD_KERNEL_PROTOTYPE, avx2)                            \
        list(FD_KERNEL_PROTOTYPE, avx512) typedef struct {                                         \
        list(FD_KERNEL_MEMBER, any)                                                                \
    } table##_set;                                                                                 \
    const table##_set *table(void)

#define FD_DEFINE_KERNEL_TABLE(table, list)                                                        \
    const table##_set *table(void)                                                                 \
    {                                                                                              \
        static const table##_set sets[FD_ISAS] = {                                                 \
            {list(FD_KERNEL_ADDRESS, portable)},                                                   \
            FD_IF_AVX2([FD_AVX2] = {list(FD_KERNEL_ADDRESS, avx2)}, )                              \
                FD_IF_AVX512([FD_AVX512] = {list(FD_KERNEL_ADDRESS, avx512)})};                    \
        return &sets[fd_chosen_isa()];                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
