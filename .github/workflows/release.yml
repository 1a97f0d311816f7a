name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  GOFLAGS: -trimpath -buildvcs=false
  MACOSX_DEPLOYMENT_TARGET: "12.0"

defaults:
  run:
    shell: bash

jobs:
  package:
    name: ${{ matrix.name }}
    strategy:
      matrix:
        include:
          # Debian 12 sets the oldest libraries that the Linux packages need. Windows is cross-compiled.
          - { name: Linux and Windows, runner: ubuntu-latest, container: "buildpack-deps:bookworm" }
          - { name: macOS on Apple silicon, runner: macos-latest, container: "" }
          - { name: macOS on Intel, runner: macos-15-intel, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against host.Version
        run: |
          . build/package/common.sh
          [ "v${version:?}" = "$GITHUB_REF_NAME" ] || { echo "The tag is $GITHUB_REF_NAME, but host.Version is $version."; exit 1; }
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: make package
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: build/dist/tokeny[-_]*
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum tokeny* >SHA256SUMS
          [[ $GITHUB_REF_NAME == *-* ]] && prerelease=true || prerelease=false
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$prerelease" \
            --title "Tokeny ${GITHUB_REF_NAME#v}" tokeny* SHA256SUMS
