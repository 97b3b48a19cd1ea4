load helpers
load curves

@test "derivatives of a sine are right up to the ends, with each instruction set" {
    curves 1 201 'sin(5 * t + 1)' >in.tsv
    for isa in $(instruction_sets); do
        for n in 0 1 2 3 4; do
            FDHMM_ISA=$isa fd-smooth --derivative $n in.tsv >got
            rms_below "$((5 ** n))e-4" got <(curves 1 201 "5 ^ $n * sin(5 * t + 1 + $n * pi / 2)")
        done
    done
}

@test "a given lambda gives the smoothing spline" {
    # For points 0, 1, 2 the fit is y - q (q'y) / (6 + 2 / (3 lambda)), with q = (1, -2, 1).
    table 'x:0 x:1 x:2' '0 10 0' | fd-smooth --lambda 1 >got
    close_to 1e-12 got <(table 'seq x:0 x:1 x:2' '1 3 4 3')
    table 'x:0 x:10 x:20' '0 10 0' | fd-smooth --lambda 1000 >got
    close_to 1e-12 got <(table 'seq x:0 x:10 x:20' '1 3 4 3')
}

@test "a huge lambda gives the least-squares line" {
    table 'x:0 x:1 x:2 x:3' '0 3 1 4' | fd-smooth --lambda 1e300 >got
    close_to 1e-4 got <(table 'seq x:0 x:1 x:2 x:3' '1 0.5 1.5 2.5 3.5')
}

@test "cross-validation removes noise from slow and from fast curves, across gaps" {
    for case in '3 0.03' '40 0.06'; do
        read -r speed limit <<<"$case"
        curves 20 200 "j % 50 == r ? \"NA\" : sin($speed * t) + noise() / 10" | fd-smooth >got
        rms_below "$limit" got <(curves 20 200 "sin($speed * t)")
    done
    curves 20 200 'sin(6 * t) + noise() / 10' | fd-smooth --derivative 1 >got
    rms_below 0.6 got <(curves 20 200 '6 * cos(6 * t)')
}

@test "components have their own uneven grids, and other columns pass" {
    table 'id a:0 b:1 a:0.1 a:3 b:2 a:7 b:4 b:9 c:5' 'p 0 3 0.01 9 6 49 12 27 8' | fd-smooth --derivative 1 >got
    close_to 1e-6 got <(table 'seq id a:0 b:1 a:0.1 a:3 b:2 a:7 b:4 b:9 c:5' '1 p 0 3 0.2 6 3 14 3 3 8')
}

@test "lambda 0 keeps the values and fills the gaps" {
    curves 1 30 'noise()' | fd-grid >in.tsv
    fd-smooth --lambda 0 in.tsv | cmp - in.tsv
    curves 1 30 'j == 9 ? "NA" : sin(3 * t)' | fd-smooth --lambda 0 >got
    close_to 1e-5 got <(curves 1 30 'sin(3 * t)')
}

@test "a curve is carried on only a little way, and too few points are left alone" {
    curves 3 26 '(r == 1 && j > 10) || (r == 2 && j != 4) || r == 3 ? "NA" : 2 * t' | fd-smooth >got
    close_to 1e-4 got <(curves 3 26 '(r == 1 && j > 12) || (r == 2 && j != 4) || r == 3 ? "NA" : j > 10 ? 0.8 : 2 * t')
}

@test "gaps are filled within the curve's own range" {
    table 'x:0 x:1 x:2 x:3 x:4 x:5 x:6 x:7 x:8 x:9' '90 50 9 NA NA NA NA 10 60 NA' >in.tsv
    for option in --digits=17 --lambda=0; do
        [[ $(fd-smooth $option in.tsv | tail -n 1 | cut -f 5-8,11 | xargs) == '9 9 9 9 90' ]]
    done
}

@test "log, center and scale work on each curve" {
    curves 3 41 'exp(r + r * sin(2 * pi * t))' >in.tsv
    close_to 1e-12 <(fd-smooth --lambda 0 --log --center in.tsv) <(curves 3 41 'r * sin(2 * pi * t)')
    close_to 1e-12 <(fd-smooth --lambda 0 --log --center --scale in.tsv) <(curves 3 41 'sqrt(2) * sin(2 * pi * t)')
    close_to 1e-12 <(curves 2 9 'r / 10' | fd-smooth --scale) <(curves 2 9 1)
    close_to 0 <(curves 2 9 'r / 10' | fd-smooth --center --scale) <(curves 2 9 0)
}

@test "units and a large offset do not change the shape" {
    curves 3 40 'sin(5 * t) + noise() / 9' | fd-smooth --center --scale >wanted
    for change in '1e-200 *' '1e200 *' '1e6 +'; do
        close_to 1e-7 <(curves 3 40 "$change (sin(5 * t) + noise() / 9)" | fd-smooth --center --scale) wanted
    done
}

@test "a row's result depends neither on its neighbours nor on the threads" {
    curves 1500 12 'j == r % 11 ? "NA" : noise()' >in.tsv
    fd-smooth -j 1 in.tsv >wanted
    fd-grid -b in.tsv | fd-smooth -j 3 | cmp - wanted
    sed -n '1p; $p' in.tsv | fd-smooth | cmp - <(sed -n '1p; $p' wanted)
}

@test "rows are answered as they come" {
    curves 2 9 'r * t' >in.tsv
    answers_at_once in.tsv fd-smooth
}

@test "memory is flat" {
    need_native
    { table 'x:0 x:1 x:2' && head -n 2000000 < <(yes "$(table '1 3 2')"); } | within_flat_memory fd-smooth --lambda 0 >got
    [ "$(wc -l <got)" -eq 2000001 ]
}

@test "what cannot be done is refused" {
    table 'x:0 x:1 x:2' '1 2 3' '1 0 3' >in.tsv
    fails_with 1 'in.tsv:3: column x:1: 0 has no logarithm' fd-smooth --log in.tsv
    fails_with 1 'more than the 3 points' fd-smooth --derivative 3 in.tsv
    fails_with 2 'derivative' fd-smooth --derivative 5 in.tsv
    fails_with 2 'lambda' fd-smooth --lambda -1 in.tsv
    fails_with 1 'no curve' fd-smooth -c age,weight <(table 'age weight' '1 2')
}
