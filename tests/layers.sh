#!/usr/bin/env bash
# layers.sh BUILD_FOLDER: holds what was compiled to the layout in docs/design.md.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
cd "$1"

# Each pair of a source and a header of ours that it includes, as paths in the repository.
includes() {
    ninja -t deps | awk -v root="$root/" -v build="$PWD/" '
        /^[^ ]/ { source = "" }
        /^ / {
            path = $1 ~ /^\// ? $1 : build $1
            while (sub(/\/[^\/.][^\/]*\/\.\.\//, "/", path)) {}
            ours = index(path, root) == 1 && index(path, build) != 1
            path = substr(path, length(root) + 1)
            if (source == "") source = ours ? path : "generated"
            else if (ours && source != "generated") print source, path
        }' | sort -u
}

# Beside its own headers, a folder may include the public ones of those named here.
check_layers() {
    awk 'BEGIN {
            uses["runtime"] = ""
            uses["net"] = uses["kernels"] = "runtime"
            uses["frontend"] = "runtime net kernels"
            uses["examples"] = "runtime net kernels frontend"
        }
        { split($1, from, "/"); split($2, to, "/") }
        from[1] in uses && from[1] != to[1] &&
            !(index(uses[from[1]], to[1]) && $2 ~ /\/include\/cleave\//) {
            print $1, "may not include", $2
            wrong = 1
        }
        END { exit wrong }'
}

# No two modules include each other, however indirectly.
check_no_cycles() {
    sed -E 's,(net/src/\w+|frontend/cli/\w+|(net|frontend|kernels|bench)/\w+|\w+)/\S*,\1,g' |
        grep -v '^tests ' | sort -u | tsort >/dev/null
}

# The state machine gets its time, randomness, messages and disk from whoever drives it.
check_protocol_does_no_io() {
    local objects=(net/CMakeFiles/cleave_net_objects.dir/src/protocol/{,*/}*.o)
    local found io='socket|send|recv|f?open|p?read|p?write|poll|clock_gettime|time|getrandom|rand'
    found=$(nm --undefined-only --print-file-name "${objects[@]}")
    ! grep -E " U (($io)(64)?|(SSL|RAND|event|bufferevent|sqlite3|pthread)_.*)$" <<<"$found"
}

pairs=$(includes)
[[ $pairs == *"net/src/"*" runtime/include/"* ]] || { echo "ninja lists no includes" && exit 1; }
check_layers <<<"$pairs"
check_no_cycles <<<"$pairs"
check_protocol_does_no_io
