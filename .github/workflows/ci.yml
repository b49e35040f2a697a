name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      # The real clients run in a network namespace of their own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --locked

  binaries:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [linux, macos]
    permissions:
      contents: write
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo build --release --locked
      - name: Pack the binary with its man page and completions
        run: |
          name="signalbox-$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          mkdir -p "$name/completions"
          cp target/release/signalbox README.md LICENSE-* "$name"
          "$name/signalbox" man > "$name/signalbox.1"
          for shell in bash fish zsh; do
            "$name/signalbox" completions "$shell" > "$name/completions/signalbox.$shell"
          done
          tar czf "$name.tar.gz" "$name"
      - name: Attach it to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --draft --generate-notes
          gh release upload "$GITHUB_REF_NAME" ./*.tar.gz
