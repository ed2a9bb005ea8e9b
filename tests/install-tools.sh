#!/bin/sh
# Usage: install-tools.sh FOLDER NAME=VERSION...
# Installs the conda-forge packages that FOLDER lacks.
set -eu
folder=$1
shift

missing=
for package; do
	ls "$folder/conda-meta/${package%=*}-${package#*=}-"*.json > /dev/null 2>&1 || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! command -v micromamba > /dev/null; then
	echo "This target needs$missing from conda-forge: install micromamba, and run it again." >&2
	exit 1
fi
verb=create
[ ! -d "$folder/conda-meta" ] || verb=install
echo "Installing$missing into $folder"
# --no-pyc: the tests import only a small part of moto's Python.
# shellcheck disable=SC2086 # One word a package.
micromamba "$verb" --yes --quiet --no-pyc --prefix "$folder" --override-channels --channel conda-forge $missing
