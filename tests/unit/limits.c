/* Prints the memory and processors that the control groups under a folder allow, or "none". */
#include "fd/num/memory.h"

#include <stdint.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const size_t limits[] = {fd_group_memory(argv[1]), fd_group_cpus(argv[1])};
    for (size_t i = 0; i < 2; i++)
        if (limits[i] == SIZE_MAX)
            puts("none");
        else
            printf("%zu\n", limits[i]);
    return 0;
}
