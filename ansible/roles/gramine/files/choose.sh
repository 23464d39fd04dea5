#!/bin/sh
# Prints those packages in the current folder that are ours to install, and lists the new ones in ./added.
# Usage: choose.sh LIST_OF_THOSE_ADDED_EARLIER
set -eu
: > added
found=

for file in "$PWD"/*.deb; do
    name=$(dpkg-deb --field "$file" Package)
    version=$(dpkg-deb --field "$file" Version)
    state=$(dpkg-query --show --showformat='${db:Status-Status} ${Version}' "$name" 2> /dev/null) || true
    [ "$name" != gramine ] || found=yes
    if grep -qsxF "$name" "$1"; then
        echo "$file"
    elif [ "${state%% *}" != installed ]; then
        echo "$name" >> added
        echo "$file"
    elif [ "$name" = gramine ] && [ "$state" != "installed $version" ]; then
        echo "Someone else installed Gramine ${state#* }, but guests would get $version." \
            "Remove that package, or name its file in sgxlab_gramine_files." >&2
        exit 1
    fi
done

if [ -z "$found" ]; then
    echo "None of the files is the package gramine. Add it to sgxlab_gramine_files." >&2
    exit 1
fi
