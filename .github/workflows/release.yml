name: Release

# A tag makes a draft release. Nothing goes to PyPI, npm or crates.io.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - run: rustup default 1.95
      - run: pip install --constraint scripts/requirements.txt maturin
      - run: packaging/build packages
      - run: packaging/try packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: packages

  draft:
    if: github.ref_type == 'tag'
    needs: packages
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: built }
      # Each machine has made the same npm launcher, and a list of its own checksums.
      - name: Attach the packages and their checksums to a draft release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir release && cd release
          for machine in ../built/*; do cp "$machine"/signalbox-* .; done
          ls "signalbox-$GITHUB_REF_NAME"-*.tar.gz  # fails unless the tag is the crate's version
          sha256sum signalbox-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*
