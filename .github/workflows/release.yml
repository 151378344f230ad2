# On a tag such as v0.1.0: makes the packages for every card, tries them, and drafts a release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        system: [linux, windows]
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged # for the namespaces of the bare root
    env:
      FRINGEVIEW_SHIP_VC_RUNTIME: ${{ vars.FRINGEVIEW_SHIP_VC_RUNTIME }} # see packaging/windows
    defaults:
      run:
        shell: bash
    steps:
      - name: Get what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep -F "project(fringeview VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Get CUDA 13
        if: matrix.system == 'linux'
        run: |
          micromamba create --yes --override-channels --channel conda-forge --prefix /opt/cuda \
            cuda-version=13.0 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static libcufft-dev
      - name: Make the packages
        run: packaging/${{ matrix.system }}
      - name: Try them
        run: tests/packages ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/*
          if-no-files-found: error

  release:
    needs: package
    runs-on: ubuntu-24.04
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
          sha256sum fringeview-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag fringeview-* SHA256SUMS
