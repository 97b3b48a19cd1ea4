# Reads annotations (sample,kind) and then decoded beats, and adds to each beat the kind of the
# annotation that is within -v reach=N samples of it.

NR == FNR {
    split($0, cell, ",")
    for (i = -reach; FNR > 1 && i <= reach; i++)
        kind[cell[1] + i] = cell[2]
    next
}

{ print $0 "\t" (FNR == 1 ? "kind" : $2 in kind ? kind[$2] : "NA") }
