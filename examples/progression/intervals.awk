# Reads the true model, the fitted one and then the replicates, and writes a 95% percentile
# interval for each parameter.

BEGIN {
    FS = OFS = "\t"
    names["gaussian"] = "mean sd"
    names["lognormal"] = "meanlog sdlog"
    names["exp"] = "rate"
    names["gamma"] = "shape rate"
    names["weibull"] = "shape scale"
}

# Files 1 and 2 keep their places; the replicates' values are kept in rising order after them.
function note(parameter, number,    at) {
    if (files == 1)
        order[++parameters] = parameter
    for (at = files; at > 3 && value[parameter, at - 1] > number + 0; at--)
        value[parameter, at] = value[parameter, at - 1]
    value[parameter, at] = number + 0
}

FNR == 1 { files++ }
$1 == "columns" { columns = split($0, column) }
$1 == "margins" { split($0, family) }
$1 == "start" { for (i = 2; i <= NF; i++) note(i - 1 OFS "start", $i) }
$1 == "trans" { for (i = $2 + 2; i <= NF; i++) note($2 OFS "to " i - 2, $i) }
$1 == "marginal" {
    field = 3
    for (i = 2; i <= columns; i++) {
        count = split(names[family[i]], name, " ")
        for (j = 1; j <= count; j++)
            note($2 OFS column[i] " " name[j], $(field++))
    }
}
$1 == "correlation" {
    field = 3
    for (i = 2; i <= columns; i++)
        for (j = i + 1; j <= columns; j++)
            note($2 OFS column[i] " with " column[j], $(field++))
}

END {
    outside = int((files - 2) * 0.025)
    OFMT = "%.4g"
    print "stage", "parameter", "truth", "estimate", "lower", "upper"
    for (i = 1; i <= parameters; i++) {
        p = order[i]
        print p, value[p, 1], value[p, 2], value[p, 3 + outside], value[p, files - outside]
    }
}
