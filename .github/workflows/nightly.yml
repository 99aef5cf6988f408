name: Nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  actions: read # ClusterFuzzLite keeps its corpus in artifacts.
  contents: read

concurrency: nightly

env:
  PASSPROOF_BIN: target/release/passproof

jobs:
  soak:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: sudo apt-get update && sudo apt-get install --yes z3
      - run: cargo build --locked --release --package passproof
      # The shard's folder carries its corpus and its findings from night to night.
      - uses: actions/cache/restore@v4
        with:
          path: shards
          key: soak-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: soak-${{ matrix.shard }}-
      # With a seed of its own, a night whose cache is gone repeats no earlier one.
      - run: .ci/soak "shards/$SHARD" "$SHARD/$SHARDS" 2h --seed "$GITHUB_RUN_NUMBER"
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: shards
          key: soak-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          overwrite: true

  merge:
    needs: soak
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release --package passproof
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: .ci/report reports shards
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: |
            reports
            shards
          overwrite: true

  install:
    runs-on: ubuntu-latest
    steps:
      # Cargo cannot fetch from a shallow clone.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: sudo apt-get update && sudo apt-get install --yes z3
      - run: .ci/check-install

  libfuzzer:
    runs-on: ubuntu-latest
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: batch
          fuzz-seconds: 3600
      - if: ${{ !cancelled() }}
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: prune
          fuzz-seconds: 600
