# Adds logb:K, the log of the chance of the last column's count in state K. Give -v rates='2 6'.

BEGIN {
    FS = "\t"
    states = split(rates, rate, " ")
}

{
    log_factorial = 0
    for (i = 2; NR > 1 && i <= $NF + 0; i++)
        log_factorial += log(i)
    printf "%s", $0
    for (k = 1; k <= states; k++)
        if (NR == 1)
            printf "\tlogb:%d", k
        else
            printf "\t%.12g", $NF == "NA" ? 0 : $NF * log(rate[k]) - rate[k] - log_factorial
    print ""
}
