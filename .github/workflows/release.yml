# Builds the binary for each platform. A version tag also makes a draft release of them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: cargo build --release --locked --package yanus --target "$TARGET"
      - name: Try the binary, and pack it
        run: |
          cp "target/$TARGET/release/yanus" .
          ./yanus load --sample
          ./yanus query 'g.V().count()'
          tar -czf "yanus-$TARGET.tar.gz" yanus LICENSE docs
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: yanus-*.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum yanus-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag yanus-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
