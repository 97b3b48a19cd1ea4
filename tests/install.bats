#!/usr/bin/env bats
# configure, the Makefile, and what they install.

load helpers

setup_file() {
    export STAGE="$BATS_FILE_TMPDIR/staging area" PREFIX=$BATS_FILE_TMPDIR/prefix
    make -s -C "$BUILD" install prefix="$PREFIX"
}

@test "make install fills DESTDIR, and make uninstall empties it" {
    make -s -C "$BUILD" install DESTDIR="$STAGE" prefix=/opt/fdhmm
    cd "$STAGE/opt/fdhmm"
    for source in "$ROOT"/cmd/*; do
        name=$(basename "$source" .c)
        [ -x "bin/$name" ]
        [ -s "share/man/man1/$name.1" ]
        bash -c ". share/bash-completion/completions/$name && complete -p $name"
    done
    ls include/fd.h lib/libfd{,hmm}.a share/man/man3/libfd.3 share/man/man7/fdhmm.7
    grep -qx prefix=/opt/fdhmm lib/pkgconfig/libfd.pc
    make -s -C "$BUILD" uninstall DESTDIR="$STAGE" prefix=/opt/fdhmm
    [ -z "$(find "$STAGE" ! -type d)" ]
}

@test "make install leaves the build tree, and the modes of folders that exist" {
    umask 022
    mkdir -p stage/usr/bin stage/usr/share/man
    chmod 775 stage/usr/bin stage/usr/share/man
    touch before
    (umask 077 && make -s -C "$BUILD" install DESTDIR="$PWD/stage" prefix=/usr)
    [ "$(find stage -type d -perm 775 | sort | xargs)" = "stage/usr/bin stage/usr/share/man" ]
    [ -z "$(find stage/usr/* ! -perm -444)" ]
    cd "$BUILD"
    [ -z "$(find Makefile ./*.a bin obj -newer "$OLDPWD/before")" ]
}

@test "a program prefix names the commands, their pages and their completions" {
    make -s -C "$BUILD" install prefix="$PWD/usr" program_prefix=my-
    [ -x usr/bin/my-hmm-bw ]
    [ -s usr/share/man/man1/my-hmm-bw.1 ]
    bash -c '. usr/share/bash-completion/completions/my-hmm-bw && complete -p my-hmm-bw'
    make -s -C "$BUILD" uninstall prefix="$PWD/usr" program_prefix=my-
    [ -z "$(find usr ! -type d)" ]
}

@test "configure takes what RPM and cross builds pass" {
    ln -s "$ROOT" source
    native=$(cc -dumpmachine | sed 's/-.*/-redhat-linux-gnu/')
    env -u CC source/configure --build="$native" --host="$native" --program-prefix= \
        --disable-dependency-tracking --prefix=/usr --exec-prefix=/exec --sbindir=/usr/sbin \
        --sysconfdir=/etc --datarootdir /root --libexecdir=/usr/libexec --runstatedir=/run
    make -n install >commands
    for path in /exec/bin/hmm-bw /exec/lib/libfd.a /usr/include/fd.h /root/man/man7 /root/bash-completion; do
        grep -q "'$path" commands
    done
    mkdir cross
    printf '#!/bin/sh\nexec cc "$@"\n' | tee cross/other-linux-gcc >cross/other-linux-ar
    chmod +x cross/*
    PATH=$PWD/cross:$PATH env -u CC -u AR source/configure --host=other-linux
    grep -qx 'CC = other-linux-gcc' Makefile
    grep -qx 'AR = other-linux-ar' Makefile
    fails_with 1 'no other-linux-gcc' env -u CC source/configure --host=other-linux
}

@test "a program written for the first release's libfd(3) builds and runs" {
    command -v pkg-config || skip "pkg-config is needed"
    flags=$(PKG_CONFIG_LIBDIR=$PREFIX/lib/pkgconfig pkg-config --cflags --libs libfd)
    cp "$FIXTURES/first-libfd.c" .
    sh -c "${FDHMM_LINK:-cc} -std=c11 -pedantic -Wall -Wextra -Werror -o first first-libfd.c $flags"
    hmm-sim -m "$ROOT/examples/demo/true.model" -n 200 --noise 0.3 >days.tsv
    sh -c "${EMULATOR:-} ./first days.tsv" >model 2>states
    hmm-bw -q -k 3 -e gauss days.tsv | cmp - model
    hmm-decode -m model days.tsv | awk 'NR > 1 { print $NF }' | cmp - states
}

@test "a program fits and decodes through the installed header and pkg-config" {
    command -v pkg-config || skip "pkg-config is needed"
    cp "$ROOT/examples/library/fit.c" .
    flags=$(PKG_CONFIG_LIBDIR=$PREFIX/lib/pkgconfig pkg-config --cflags --libs libfd)
    sh -c "${FDHMM_LINK:-cc} -std=c11 -pedantic -Wall -Wextra -Werror -o fit fit.c $flags"
    hmm-sim -m "$ROOT/examples/demo/true.model" -n 200 --noise 0.3 >days.tsv
    sh -c "${EMULATOR:-} ./fit 3 days.tsv" >states
    { echo state && cat states; } | paste days.tsv - >decoded.tsv
    [ "$(misplaced decoded.tsv)" = 0 ]
}

@test "every symbol that the library exports has its prefix" {
    need_native
    nm -gP "$PREFIX"/lib/libfd{,hmm}.a | awk 'NF > 2 && $2 !~ /^[Uwv]$/ { print $1 }' >symbols
    grep -Eqx '_?fd_fit' symbols
    run -1 grep -Ev '^_?fd_' symbols
}

@test "no library message names a flag" {
    grep -rhoE --include='*.[ch]' '"([^"\\]|\\.)*"' "$ROOT"/lib/{fd,hmm} |
        grep -Ev 'iconv|unzip' >texts
    grep -q 'is no probability' texts
    run -1 grep -E -e '--[a-z]|[" (]-[a-zA-Z][" ,;.)]' texts
}

@test "the example in libfd(3) builds and fits" {
    command -v pkg-config || skip "pkg-config is needed"
    flags=$(PKG_CONFIG_LIBDIR=$PREFIX/lib/pkgconfig pkg-config --cflags --libs libfd)
    {
        printf '%s\n' '#include <fd.h>' '#include <stdio.h>' 'int main(void) {'
        sed -n '/^\.Sh EXAMPLES/,$p' "$ROOT/man/libfd.3" |
            sed -e '/^\.Bd/,/^\.Ed/!d' -e '/^\./d' -e 's/\\e/\\/g'
        echo '}'
    } >example.c
    sh -c "${FDHMM_LINK:-cc} -std=c11 -pedantic -Wall -Wextra -Werror -o example example.c $flags"
    hmm-sim -m "$ROOT/examples/demo/true.model" -n 200 --noise 0.3 >days.tsv
    sh -c "${EMULATOR:-} ./example" <days.tsv >model
    hmm-bw -q -k 2 days.tsv | cmp - model
}

@test "the library neither prints nor exits" {
    need_native
    nm -uP "$PREFIX"/lib/libfd{,hmm}.a >needed
    grep -q calloc needed
    run -1 grep -E '^(_?exit|stderr|stdout|printf|puts|perror) ' needed
}

@test "the programs link the C library and libm only" {
    need_native
    command -v readelf || skip "readelf is needed"
    readelf -d "$PREFIX"/bin/* >dynamic
    run -1 grep -Ev '\[(lib(c|m|pthread)\.(so|musl)|ld-linux)' <(grep NEEDED dynamic)
}

@test "includes point one way: cmd, cli, hmm, then fd: curve, stream, num" {
    above=cli
    for layer in hmm fd/curve fd/stream fd/num; do
        run -1 grep -rnE "#include \"($above)/" "$ROOT/lib/$layer"
        above+="|$layer"
    done
}

@test "lib/cli knows of models only in model.c and fitting.c, and of no inference" {
    cd "$ROOT/lib/cli"
    [ "$(grep -l '#include "hmm/' ./* | xargs)" = ./fitting.c ]
    run -1 grep -E '#include "hmm/(chain|emission/[a-z]*)/' ./*
}

@test "configure records its arguments, and explains what it cannot use" {
    ln -s "$ROOT" source
    source/configure --prefix /somewhere CC="${FDHMM_LINK:-cc}" CFLAGS='-DONE -DTWO'
    make -n install >commands
    grep -q -- '-DONE -DTWO' commands
    grep -q /somewhere/bin commands
    [ "$(echo *)" = "Makefile commands config.log source" ]
    fails_with 1 'false cannot build C11' source/configure CC=false
    fails_with 1 'fast math' source/configure CFLAGS=-Ofast
    fails_with 2 'unknown argument --prefx' source/configure --prefx=/usr
}

@test "without a usable bats, the tests get the pinned one and say so" {
    command -v git || skip "git is needed"
    mkdir -p old upstream/bin
    printf '#!/bin/sh\necho Bats 0.4.0\n' >old/bats
    printf '#!/bin/sh\necho the pinned bats ran\n' >upstream/bin/bats
    chmod +x old/bats upstream/bin/bats
    git -C upstream init -q
    git -C upstream add .
    git -C upstream -c user.name=test -c user.email=test@example.org commit -qm pinned
    git -C upstream tag "v$(sed -n 's/^bats_version=//p' "$ROOT/tests/run")"
    EMULATOR='' PATH=$PWD/old:$PATH BATS_REPOSITORY=file://$PWD/upstream run -0 "$ROOT/tests/run"
    [[ $output == *"getting bats-core"*"the pinned bats ran" ]]
}

@test "the demo finds its states again and draws them" {
    cp "$ROOT"/examples/demo/{Makefile,true.model} .
    excess=0
    for seed in $(seq 10); do
        make -B SEED="$seed"
        grep -q '</svg>' demo.svg
        hmm-decode -m true.model days.tsv >best.tsv
        excess=$((excess + $(misplaced states.tsv) - $(misplaced best.tsv)))
    done
    # Within a point of what the model that made the data can do, on 6,000 days.
    ((excess <= 60))
}
