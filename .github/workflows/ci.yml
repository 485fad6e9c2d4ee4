name: ci
on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v4
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/kstage/ccache
          ~/.cache/kstage/go-build
          ~/.cache/kstage/tidy-passed
        key: build-${{ github.sha }}
        restore-keys: build-
    - run: .ci/run
    - run: make image
    - uses: actions/upload-artifact@v4
      with:
        name: package
        path: build/package/kstage-*

  # The tarball and the image go into the tag's release. If the repository has a variable
  # IMAGE_REPOSITORY, the image is pushed there too.
  publish:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
    - uses: actions/download-artifact@v4
      with:
        name: package
    - name: Check that the tag is the version
      run: test -e "kstage-${GITHUB_REF_NAME#v}-linux-amd64.tar.gz"
    - name: Release
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        sha256sum kstage-* >SHA256SUMS
        gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes kstage-* SHA256SUMS
    - name: Push the image
      if: vars.IMAGE_REPOSITORY != ''
      env:
        REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
        USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
        PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      run: |
        skopeo login --username "$USERNAME" --password-stdin "${REPOSITORY%%/*}" <<<"$PASSWORD"
        skopeo copy "oci-archive:kstage-${GITHUB_REF_NAME#v}-linux-amd64-image.tar" \
          "docker://$REPOSITORY:${GITHUB_REF_NAME#v}"
