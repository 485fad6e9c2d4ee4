#!/usr/bin/env bash
# Turns the tarball of scripts/package.sh into an OCI image archive beside it, and prints its path.
# The C library and the certificate authorities are those of the build environment.
# Usage: image.sh TARBALL
set -euo pipefail

readonly tarball=$1 archive=${1%.tar.gz}-image.tar
version=$(basename "$tarball" -linux-amd64.tar.gz)
readonly name=kstage:${version#kstage-}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
readonly root=$work/root layout=$work/layout
umask 022

pack() { tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner "$@"; }

# Moves a file among the blobs, and prints its descriptor.
blob() { # FILE TYPE
  local digest
  digest=$(sha256sum <"$1" | cut -c1-64)
  jq -nc --arg type "application/vnd.oci.image.$2" --arg digest "sha256:$digest" \
    --argjson size "$(stat -c %s "$1")" '{mediaType: $type, digest: $digest, size: $size}'
  mv "$1" "$layout/blobs/sha256/$digest"
}

mkdir -p "$root"/{usr/local,usr/share,lib64,etc/ssl/certs,proc} "$layout/blobs/sha256"
mkdir -m 1777 "$root/tmp"
tar -xzf "$tarball" --strip-components=1 -C "$root/usr/local"
for library in ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 \
  libresolv.so.2 libnss_dns.so.2 libnss_files.so.2; do
  x86_64-conda-linux-gnu-strip --strip-debug -o "$root/lib64/$library" \
    "$KSTAGE_ENV/x86_64-conda-linux-gnu/sysroot/lib64/$library"
  chmod 755 "$root/lib64/$library"
done
cp "$KSTAGE_ENV/ssl/cacert.pem" "$root/etc/ssl/certs/ca-certificates.crt"
mkdir "$root/usr/share/zoneinfo"
cp "$KSTAGE_ENV"/share/zoneinfo/{tzdata.zi,leapseconds} "$root/usr/share/zoneinfo/"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
"$(dirname "${BASH_SOURCE[0]}")/copy-licences.sh" "$KSTAGE_ENV" "$root/usr/local" \
  "$KSTAGE_ENV"/conda-meta/{sysroot_linux-64,ca-certificates,tzdata}-[0-9]*.json

pack -cf "$work/layer" -C "$root" .
jq -n --arg layer "sha256:$(sha256sum <"$work/layer" | cut -c1-64)" '{
  architecture: "amd64", os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
  config: {Entrypoint: ["kstage"], Env: ["PATH=/usr/local/bin"], User: "65532:65532"}}' >"$work/config"
gzip -n "$work/layer"
layer=$(blob "$work/layer.gz" layer.v1.tar+gzip)
config=$(blob "$work/config" config.v1+json)
jq -n --argjson config "$config" --argjson layer "$layer" '{schemaVersion: 2,
  mediaType: "application/vnd.oci.image.manifest.v1+json", config: $config, layers: [$layer]}' >"$work/manifest"
# containerd takes the name as it stands, and its CRI never finds one that lacks a host.
blob "$work/manifest" manifest.v1+json | jq --arg name "$name" '{schemaVersion: 2, manifests: [
  . + {annotations: {"org.opencontainers.image.ref.name": $name,
    "io.containerd.image.name": "localhost/\($name)"}}]}' >"$layout/index.json"
echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
# "docker load" reads this one.
jq -n --argjson config "$config" --argjson layer "$layer" --arg name "$name" '
  def file: "blobs/" + (.digest | sub(":"; "/"));
  [{Config: ($config | file), RepoTags: [$name, "localhost/\($name)"], Layers: [$layer | file]}]' >"$layout/manifest.json"
pack -cf "$archive" -C "$layout" oci-layout index.json manifest.json blobs
echo "$archive"
