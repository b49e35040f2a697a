name: CI

on:
  push:
    branches: [main]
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
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      # The real clients run in a network namespace of their own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95 && rustup component add clippy
      - run: cargo clippy --locked --all-targets -- -D warnings
      # The tests' own scripts are written for GNU's tools and a present-day bash.
      - run: |
          brew install bash coreutils gnu-sed tmux
          for tools in coreutils gnu-sed; do
            echo "$(brew --prefix "$tools")/libexec/gnubin" >> "$GITHUB_PATH"
          done
      - run: cargo test --locked
