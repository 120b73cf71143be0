name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      # The upgrade tests build the last release from the history.
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod, check-latest: true}
      - uses: mamba-org/setup-micromamba@v2
      # The runner's Docker brings a containerd that conflicts with the one that .ci/run installs.
      - run: sudo apt-get remove -y containerd.io
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod, check-latest: true}
      - uses: docker/setup-buildx-action@v3
      - name: Log in to the registry
        run: |
          echo "REPOSITORY=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
      - name: Build the archives and the chart
        run: make dist VERSION="$VERSION" IMAGE="$REPOSITORY:$VERSION"
      - name: Publish the image
        run: docker buildx build --push --platform linux/amd64,linux/arm64 --build-arg VERSION="$VERSION" --tag "$REPOSITORY:$VERSION" .
      - name: Publish the chart
        run: helm push dist/graft-*.tgz "oci://$REPOSITORY/charts"
      - name: Publish the archives
        run: gh release create "$VERSION" --verify-tag --notes-file CHANGELOG.md dist/*
