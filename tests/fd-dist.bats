load helpers
load curves

setup() {
    enter_fresh_folder
    table 'fdhmm-model 1' 'emission inverse' 'metric l2' 'states 2' 'columns x:0 x:0.5 x:1' \
        'start 0.5 0.5' 'trans 1 0.9 0.1' 'trans 2 0.2 0.8' 'mean 1 0 1 0' 'mean 2 1 0 1' end >model
}

# Four curves whose covariance has the eigenvalues 12 and 4/3, for two sines.
two_sines() {
    curves 4 21 'sqrt(2) * ((r % 2 * 6 - 3) * sin(pi * t) + (r > 2 ? 1 : -1) * sin(2 * pi * t))'
}

# The squares of the distances in the first row.
squares() {
    awk 'NR == 2 { for (i = 2; i <= NF; i++) printf "%.15g\n", $i * $i }'
}

@test "a model gives distances and log emissions, with gaps and as rows come" {
    table 'day x:0 x:0.5 x:1' 'a 2 3 2' 'b 3 NA NA' 'c NA NA NA' >in.tsv
    answers_at_once in.tsv fd-dist -m model
    close_to 1e-9 answer <(table 'seq day dist:1 dist:2 logb:1 logb:2' \
        '1 a 2 2.2360679775 -1.3862943611 -1.6094379124' '1 b 3 2 -2.1972245773 -1.3862943611' \
        '1 c NA NA 0 0')
}

@test "distances are hmmhdd's" {
    need_data
    fd-dist -m "$REFERENCE/simulatedFD/fitted.model" "$FDHMM_DATA/simulatedFD.tsv" |
        cut -f "1-$(head -n 1 "$REFERENCE/simulatedFD/dist.tsv" | wc -w)" >got
    close_to 1e-8 got "$REFERENCE/simulatedFD/dist.tsv"
}

@test "piped into hmm-fb, it stands for the curves, in each emission" {
    curves 80 5 'j == r % 9 ? "NA" : 3 + (r % 20 < 10) * t + noise() / 3' >in.tsv
    for options in '-e inverse' '-e student' '--margins x:0=gamma,x:1=gaussian'; do
        # shellcheck disable=SC2086 # several words
        hmm-bw -q -k 2 $options in.tsv >fitted
        close_to 1e-9 <(fd-dist -m fitted in.tsv | hmm-fb -m fitted) <(hmm-fb -m fitted in.tsv)
    done
    [ "$(fd-dist -m fitted in.tsv | sed -n 1p)" = "$(table 'seq logb:1 logb:2')" ]
}

@test "pairs gives the whole matrix, with exact zeros, far from the origin too" {
    curves 70 9 '1e6 + r' | fd-dist --pairs | sed 1d >got
    close_to 1e-9 got <(curves 70 70 'r > j ? r - j - 1 : j + 1 - r' | sed 1d)
    awk '$(NR + 1) != "0" { exit 1 }' got
}

@test "to finds its columns in any order, skips gaps on both sides and is live" {
    table 'x:2 name x:0 x:1' '0 p 0 0' 'NA q 4 4' >others.tsv
    table 'x:0 x:1 x:2' '1 1 1' 'NA NA 2' >in.tsv
    answers_at_once in.tsv fd-dist --to others.tsv
    close_to 1e-12 <(squares <answer) <(table 2 18)
    [ "$(tail -n 1 answer | cut -f 3)" = NA ]
}

@test "h1 adds the first derivative" {
    curves 2 2001 '(r - 1) * sin(2 * pi * t)' >in.tsv
    close_to 1e-9 <(fd-dist --pairs in.tsv | squares) <(table 0 0.5)
    close_to 1e-5 <(fd-dist --pairs --metric h1 in.tsv | squares) <(table 0 20.2392088)
}

@test "trunc and mahalanobis weigh scores by their variances" {
    two_sines >in.tsv
    close_to 1e-9 <(fd-dist --pairs --metric trunc:1 in.tsv | squares) <(table 0 3 0 3)
    close_to 1e-9 <(fd-dist --pairs --metric trunc:2 in.tsv | squares) <(table 0 3 3 6)
    close_to 1e-9 <(fd-dist --pairs --metric mahalanobis:0.25 in.tsv | squares) <(table 0 2.25 0.75 3)
}

@test "the larger set teaches the metric, and mahalanobis sees what that set lacks" {
    two_sines >many.tsv
    curves 1 21 'sqrt(2) * 2 * sin(3 * pi * t)' >one.tsv
    close_to 1e-9 <(fd-dist --to one.tsv --metric mahalanobis:0.25 many.tsv | squares) <(table 1.75)
    close_to 1e-9 <(fd-dist --to many.tsv --metric mahalanobis:0.25 one.tsv | squares) <(table 1.75 1.75 1.75 1.75)
}

@test "a model keeps its metric" {
    curves 60 9 '(r > 30) * t + noise() / 5' >in.tsv
    for metric in h1 trunc:3 mahalanobis:10; do
        hmm-bw -q -k 2 --metric $metric in.tsv >fitted
        hmm-show --table mean fitted >means.tsv
        close_to 1e-9 <(fd-dist -m fitted in.tsv | cut -f 1-3) <(fd-dist --to means.tsv --metric $metric in.tsv)
    done
}

@test "misuse and impossible requests are refused" {
    two_sines >in.tsv
    fails_with 2 'say what to measure to' fd-dist in.tsv
    fails_with 2 'pairs' fd-dist -m model --pairs in.tsv
    fails_with 2 'has its own' fd-dist -m model --metric h1 in.tsv
    for metric in l1 trunc:0 trunc:1.5 mahalanobis:-1 mahalanobis; do
        fails_with 2 'not a metric' fd-dist --pairs --metric $metric in.tsv
    done
    fails_with 1 'at most trunc:2' fd-dist --pairs --metric trunc:3 in.tsv
    fails_with 1 'x:' fd-dist --to <(curves 1 5 t) in.tsv
}
