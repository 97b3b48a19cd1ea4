load helpers
load curves

# Eight curves whose covariance has the eigenvalues 32/7, 8/7 and 2/7, for three sines.
sines='sqrt(2) * ((r % 2 * 4 - 2) * sin(pi * t) + (int((r - 1) / 2) % 2 * 2 - 1) * sin(2 * pi * t) + \
    (int((r - 1) / 4) - 0.5) * sin(3 * pi * t))'

@test "eigenvectors and Cholesky factors multiply out, with each instruction set" {
    for isa in $(instruction_sets); do FDHMM_ISA=$isa linalg; done
}

@test "column names give components and weights in any order" {
    layout
}

@test "mean, components, variances and scores are exact, with more points than rows or fewer" {
    table 'seq component variance share cumulative' '1 pc:1 4.5714285714 0.7619047619 0.7619047619' \
        '1 pc:2 1.1428571429 0.1904761905 0.9523809524' '1 pc:3 0.2857142857 0.0476190476 1' >variance
    table 'seq pc:1 pc:2' '1 2 -1' '1 -2 -1' '1 2 1' '1 -2 1' '1 2 -1' '1 -2 -1' '1 2 1' '1 -2 1' >scores
    for points in 7 301; do
        curves 8 $points "t + $sines" >in.tsv
        close_to 1e-9 <(fd-pca --variance 1 --table variance in.tsv) variance
        close_to 1e-9 <(fd-pca --table mean in.tsv) <(curves 1 $points t)
        close_to 1e-9 <(fd-pca -n 3 --table components in.tsv | cut -f 1,3-) \
            <(curves 3 $points 'sqrt(2) * sin(r * pi * t)')
        close_to 1e-9 <(fd-pca in.tsv) scores
    done
}

@test "Brownian motion has its known eigenfunctions and eigenvalues" {
    # Steps up or down at each time, one at a time, have exactly a random walk's covariance.
    curves 400 201 '(j > int((r - 1) / 2)) * (r % 2 * 2 - 1) * sqrt(399 / 400)' >in.tsv
    fd-pca -n 4 --save basis --table components in.tsv | cut -f 1,3- >got
    close_to 1e-6 got <(curves 4 201 'sqrt(2) * sin((r - 0.5) * pi * t)')
    fd-pca --basis basis --table variance |
        awk 'NR > 1 { print $3 * ((NR - 1.5) * atan2(0, -1)) ^ 2 }' >ratios
    close_to 1e-3 ratios <(table 1 1 1 1)
}

@test "units and a large offset change only the scores' units" {
    fd-pca --table components <(curves 8 21 "$sines") >wanted
    for change in '1e-100 *' '1e100 *' '1e6 +'; do
        close_to 1e-8 <(curves 8 21 "$change $sines" | fd-pca --table components) wanted
    done
}

@test "gaps are bridged, and a missing row stays missing and counts for nothing" {
    curves 6 5 'r == 6 || (r == 2 && j == 2) ? "NA" : r * t + r % 2' | fd-pca -n 2 >got
    { curves 5 5 'r * t + r % 2' | fd-pca -n 2 && table '1 NA NA'; } >wanted
    close_to 1e-12 got wanted
}

@test "a saved basis scores new curves, live, and finds its columns in any order" {
    curves 8 7 "$sines" | fd-pca -n 3 --save basis >/dev/null
    curves 1 7 'sqrt(2) * (5 * sin(pi * t) - 3 * sin(2 * pi * t))' |
        awk '{ for (i = NF; i > 1; i--) printf "%s\t", $i; print $1 }' >new.tsv
    answers_at_once new.tsv fd-pca --basis basis -n 2
    close_to 1e-9 answer <(table 'seq pc:1 pc:2' '1 5 -3')
    fails_with 1 'x:' fd-pca --basis basis <(curves 1 6 t)
    head -n 5 basis >short
    fails_with 1 short fd-pca --basis short new.tsv
}

@test "threads, encodings and a temporary file change no byte, and labels pass" {
    curves 5000 12 'noise() + r % 3 * t' | awk '{ print $0 "\tday" NR }' >in.tsv
    fd-pca -j 1 in.tsv >wanted
    cmp <(cut -f 2 wanted) <(cut -f 14 in.tsv)
    fd-pca -j 3 --memory 64K in.tsv | cmp - wanted
    fd-grid -b in.tsv | fd-pca -j 2 | cmp - wanted
}

@test "hmm-bw takes the scores as they are" {
    curves 40 9 '(r > 20) * t + noise() / 20' | fd-pca -n 2 >scores.tsv
    hmm-bw -k 2 scores.tsv >model
    [ "$(hmm-decode -m model scores.tsv | cut -f 2 | uniq -c | awk '{ printf "%s ", $1 }')" = '1 20 20 ' ]
}

@test "memory does not grow as the square of the points" {
    need_native
    curves 3 40000 'r * t' >in.tsv
    (ulimit -v 600000 && fd-pca -j 1 in.tsv >got)
    close_to 1e-6 got <(table 'seq pc:1' '1 -0.57735027' '1 0' '1 0.57735027')
}

@test "too little variation is an error, and too few components a notice" {
    fails_with 1 'two rows that differ' fd-pca <(curves 5 4 '0.1 + t')
    fails_with 1 'overflows' fd-pca <(curves 5 4 '1e200 * r')
    fails_with 0 'only 3' fd-pca -n 5 <(curves 8 9 "$sines")
    fails_with 2 'variance' fd-pca -n 2 --variance 0.5 /dev/null
}

@test "labels that are kept on disk take no address space, and come back in order" {
    need_native
    awk 'BEGIN {
        print "note,0,1,2"
        for (i = 0; i < 300000; i++) printf "n%0200d,%d,%d,%d\n", i, i % 7, i % 5, i % 3
    }' >notes.csv
    fd-pca -j 1 -n 2 notes.csv >whole.tsv
    bash -c 'ulimit -v 50000; fd-pca -j 1 -n 2 --memory 4M notes.csv' | cmp - whole.tsv
    cut -f 2 whole.tsv | cmp - <(cut -d , -f 1 notes.csv)
}
