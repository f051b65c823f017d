name: build

on:
  push:
    branches: [main]
    tags: ['*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        # The comparison with nd4j-native is recorded on Linux x86-64, so only that runs all of `check`.
        include:
          - runner: ubuntu-24.04
            tasks: check
          - runner: ubuntu-24.04-arm
          - runner: macos-15-intel
          - runner: macos-15
          - runner: windows-2025
    runs-on: ${{ matrix.runner }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: zulu
          # The last one runs Gradle.
          java-version: |
            11
            25
            17
          cache: gradle
      - run: rustup toolchain install stable --profile default && rustup default stable
      - run: ./gradlew --continue ${{ matrix.tasks || 'cargoClippy cargoTest :tests:test :packaging:check' }}

  release:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    needs: native
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: zulu
          java-version: 17
      - uses: actions/setup-python@v5
        with:
          python-version: '3.12'
      - run: pip install cargo-zigbuild==0.24.1 ziglang==0.15.2
      - run: >-
          rustup target add aarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-gnu
      - run: ./gradlew release
      - uses: actions/upload-artifact@v4
        with:
          name: maven-repository
          path: build/release
      - uses: actions/upload-artifact@v4
        with:
          name: libraries
          path: build/libraries

  released-libraries:
    needs: release
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: zulu
          java-version: 17
      - uses: actions/download-artifact@v4
        with:
          name: libraries
          path: released
      - run: ./gradlew :tests:test -Plibraries=released
