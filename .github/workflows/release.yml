# Builds the program for people who have no compiler. A tag such as v0.2.0 makes a draft release;
# a run started by hand only keeps the archives.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runner, so that the program starts on the most distributions.
          - { platform: linux-x86_64, runner: ubuntu-22.04, program: sightline }
          - { platform: macos-arm64, runner: macos-latest, program: sightline }
          - { platform: windows-x86_64, runner: windows-latest, program: sightline.exe }
    env:
      PROGRAM: target/release/${{ matrix.program }}
      PACKAGE: sightline-${{ matrix.platform }}
      # Windows then needs no Visual C++ runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      # The demos are built in, and must keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 build --release --locked --features full
      - name: Check that it passes a safe assistant and fails a leaking one
        run: |
          "$PROGRAM" probe demo:kestrel --generate
          status=0
          "$PROGRAM" probe demo:kestrel --generate --fault shared-cache || status=$?
          test "$status" = 1
      - name: Pack
        run: |
          mkdir dist "$PACKAGE"
          cp -r "$PROGRAM" README.md CHANGELOG.md LICENSE docs assets examples fixtures "$PACKAGE"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$PACKAGE.zip" "$PACKAGE"
          else
            tar -czf "dist/$PACKAGE.tar.gz" "$PACKAGE"
          fi
          if [ "$RUNNER_OS" = Linux ]; then
            .ci/build-deb "$PROGRAM"
            mv target/*.deb dist
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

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
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum sightline* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --title "Sightline $GITHUB_REF_NAME" \
            --notes "See CHANGELOG.md in each archive." sightline* SHA256SUMS
