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
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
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
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: zulu
          java-version: |
            25
            17
      - uses: actions/setup-python@v7
        with:
          python-version: '3.12'
      - run: pip install cargo-zigbuild==0.24.1 ziglang==0.15.2
      - run: >-
          rustup target add aarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-gnu
          x86_64-unknown-linux-musl aarch64-unknown-linux-musl
      - run: ./gradlew release
        env:
          ORG_GRADLE_PROJECT_projectUrl: ${{ github.server_url }}/${{ github.repository }}
          ORG_GRADLE_PROJECT_publisher: ${{ github.repository_owner }}
      - uses: actions/upload-artifact@v7
        with:
          name: bundle
          path: build/distributions
      - uses: actions/upload-artifact@v7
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
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: zulu
          java-version: 17
      - uses: actions/download-artifact@v8
        with:
          name: libraries
          path: released
      - run: ./gradlew :tests:test -Plibraries=released

  alpine:
    needs: release
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: libraries
          path: released
      # The examples train a network and a graph, and need nothing from JavaCPP's library.
      - run: >-
          docker run --rm --volume "$PWD:/project" --workdir /project alpine:3
          sh -c 'apk add cargo openjdk17-jdk && ./gradlew run -Plibraries=released'
