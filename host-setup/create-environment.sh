#!/bin/sh
# Creates .venv and installs this checkout into it, at the versions in constraints.txt.
# Usage, from the checkout: create-environment.sh . | '.[dev]'
set -eu

if [ ! -x .venv/bin/pip ]; then
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11} none; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then
            break
        fi
    done
    if [ "$python" = none ]; then
        echo "sgxlab needs Python 3.11 or later. Install it, or name it: make setup PYTHON=/path/to/python3" >&2
        exit 1
    fi
    "$python" -m venv .venv
fi

echo "Installing $1 into .venv"
install=".venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt"
# Also setuptools, for packages that come as source: a new environment has none, or one that cannot make a wheel.
$install hatchling editables setuptools
$install --no-build-isolation --editable "$1"
