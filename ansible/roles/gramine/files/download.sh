#!/bin/sh
# Downloads Gramine's package into the current folder, and fills sources/ with the sources that installing it needs.
# The host's own sources never name the repositories, so no later upgrade moves Gramine or Intel's runtime.
# Usage: download.sh RELEASE URL SUITE INTEL_URL INTEL_SUITE
set -eu
umask 022
release=$1 url=$2 suite=$3 intel_url=$4 intel_suite=$5

stop() {
    echo "$1 Check $2. Without internet, name the packages in sgxlab_gramine_files." >&2
    exit 1
}

# apt refuses a repository that is listed twice with different keys, and many SGX hosts list Intel's.
add_repository() { # URL SUITE KEY KEYRING VARIABLE
    if apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | grep -qxF "$1/ $2"; then
        return
    fi
    /usr/lib/apt/apt-helper download-file "$1/$3" "$PWD/$4" >&2 || stop "The key $1/$3 could not be fetched." "$5"
    echo "deb [arch=amd64 signed-by=$PWD/$4] $1 $2 main" >> sources/sgxlab-gramine.list
}

eval "$(apt-config shell own_sources Dir::Etc::SourceParts/d)"
find "$own_sources" -mindepth 1 -maxdepth 1 -exec ln -s {} sources/ \;
add_repository "$url" "$suite" "gramine-keyring-$suite.gpg" gramine.gpg sgxlab_gramine_url
add_repository "$intel_url" "$intel_suite" intel-sgx-deb.key intel.asc sgxlab_gramine_intel_url

# Blind to what is installed, apt cannot take a package of the same version from elsewhere for the makers'.
set -- -o "Dir::Etc::SourceParts=$PWD/sources" -o Dir::State::status=/dev/null -o Dir::Cache::pkgcache=
# A repository that fails, or whose signature does, offers nothing below.
apt-get "$@" update --quiet=2 >&2 || true
version=$(apt-cache "$@" madison gramine | awk -v release="$release" '
    index($3, release) == 1 && substr($3, length(release) + 1) ~ /^([-+~]|$)/ { print $3; exit }')
[ -n "$version" ] || stop "$url offers no signed Gramine $release for $suite." sgxlab_gramine_url
apt-get "$@" download --quiet=2 "gramine=$version" >&2 || stop "Gramine could not be fetched from $url." sgxlab_gramine_url
