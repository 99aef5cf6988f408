#!/usr/bin/env bash
# Builds the `cargo fuzz` targets into $OUT. Its arguments go to `cargo fuzz build`.
set -euo pipefail

cargo fuzz build --release --debug-assertions "$@"
built=fuzz/target/$(rustc --print host-tuple)/release
for target in $(cargo fuzz list); do
  cp "$built/$target" "$OUT/"
done
