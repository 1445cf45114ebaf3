# A tag such as v1.2.3 publishes the image, and a release with the package, the bundles, the chart and server.json.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - name: The tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci
      - run: npm run check
      # This runner is not root and has no rigs, so their tests must be free to skip.
      - run: env -u CI npm test
      - run: node scripts/try-installs.js

  bundle:
    needs: test
    strategy:
      matrix:
        runner: [macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - run: npm ci
      - run: npm run bundle
      - uses: actions/upload-artifact@v4
        with: { name: "bundle-${{ matrix.runner }}", path: "*.mcpb" }

  publish:
    needs: bundle
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Pack
        run: |
          mkdir release
          npm ci
          npm pack --pack-destination release
          helm package chart --destination chart-package
          mv chart-package/*.tgz "release/haft-chart-${GITHUB_REF_NAME#v}.tgz"
          sed -e "s|io.github.OWNER|io.github.$GITHUB_REPOSITORY_OWNER|" \
              -e "s|ghcr.io/OWNER|ghcr.io/${GITHUB_REPOSITORY_OWNER,,}|" server.json >release/server.json
      - uses: actions/download-artifact@v4
        with: { pattern: "bundle-*", path: release, merge-multiple: true }
      - name: Push the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --tag "$(jq -r '.packages[0].identifier' release/server.json)" \
            --label "io.modelcontextprotocol.server.name=$(jq -r .name release/server.json)" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --generate-notes release/*
