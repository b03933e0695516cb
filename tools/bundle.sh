#!/usr/bin/env bash
# Makes BUILD/kzoo-bundle, and the same as an archive: kzoo, its judge and bubblewrap, with their
# content and every library but glibc. It runs from any folder, where glibc is no older than here.
set -euo pipefail

build=${1:?usage: tools/bundle.sh BUILD}
bundle=$build/kzoo-bundle

rm -rf "$bundle"
cmake --install "$build" --prefix "$bundle" --strip >/dev/null
install -m 755 "$(command -v bwrap)" "$bundle/bin/"

mkdir "$bundle/lib"
ldd "$bundle"/bin/* | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -Ev '/lib(c|m|dl|rt|pthread)\.so' | xargs install -m 644 -t "$bundle/lib"
# shellcheck disable=SC2016 # $ORIGIN is for the dynamic loader
patchelf --set-rpath '$ORIGIN/../lib' "$bundle"/bin/* "$bundle"/lib/*

tar -C "$build" -czf "$bundle.tar.gz" kzoo-bundle
echo "$bundle.tar.gz"
