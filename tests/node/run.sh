#!/usr/bin/env bash
# Runs node_test as root, in namespaces of its own, with a kubelet, containerd and an image at hand.
# It needs Debian's apt-get, from which it unpacks containerd, runc and busybox; nothing is installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

make_image() { # FOLDER
  mkdir -p "$1/image/root/"{bin,tmp}
  cd "$1/image"
  cp ../bin/busybox root/bin/
  for program in sh sleep test touch rm httpd; do ln -s busybox "root/bin/$program"; done
  tar -cf layer.tar -C root .
  printf '{"architecture":"amd64","os":"linux","config":{"Cmd":["/bin/sleep","1000"]},
    "rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' "$(sha256sum <layer.tar | cut -c1-64)" >config.json
  echo '[{"Config":"config.json","RepoTags":["localhost/busybox:1"],"Layers":["layer.tar"]}]' >manifest.json
  tar -cf ../busybox.tar manifest.json config.json layer.tar
}

isolated() {
  "$KSTAGE_NODE_FILES/bin/busybox" ip link set lo up
  for folder in /var/lib /var/log /run; do mount -t tmpfs none "$folder"; done
  # The kubelet insists on these values. It gets them, and the machine keeps its own.
  for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
    echo "${setting#*=}" >"/run/${setting//\//.}"
    mount --bind "/run/${setting//\//.}" "/proc/sys/${setting%=*}"
  done
  build/tests/node/node_test
}

[[ ${1-} != --isolated ]] || { isolated; exit; }
((EUID == 0)) || { echo "run.sh: a kubelet needs root" >&2; exit 1; }
kubelet=$(scripts/environment.sh tests/node/environment.yml)
export KSTAGE_NODE_FILES=${kubelet%/*}/node-files
if [[ ! -e $KSTAGE_NODE_FILES/busybox.tar ]]; then (
  rm -rf "$KSTAGE_NODE_FILES"
  mkdir -p "$KSTAGE_NODE_FILES"
  cd "$KSTAGE_NODE_FILES"
  apt-get download -q containerd runc busybox-static
  for package in ./*.deb; do dpkg -x "$package" .; done
  make_image "$KSTAGE_NODE_FILES"
) fi
KSTAGE_IMAGE=$PWD/build/package/kstage-$(build/kstage --version | cut -d' ' -f3)-linux-amd64-image.tar
export KSTAGE_IMAGE PATH=$KSTAGE_NODE_FILES/usr/bin:$KSTAGE_NODE_FILES/usr/sbin:$PATH:$kubelet/bin

# runc makes cgroups under this name, which no namespace hides.
if ! compgen -G '/sys/fs/cgroup/k8s.io' >/dev/null && ! compgen -G '/sys/fs/cgroup/*/k8s.io' >/dev/null; then
  trap 'find /sys/fs/cgroup -depth -type d -path "*/k8s.io*" -delete' EXIT
fi
unshare --net --mount --pid --uts --ipc --fork --mount-proc --kill-child tests/node/run.sh --isolated
