#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "kube/quantity.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

// In the order in which the API server counts them, each with the fields that it needs.
constexpr std::pair<std::string_view, std::string_view> kVolumeSources[] = {
    {"emptyDir", ""},
    {"hostPath", "path"},
    {"gitRepo", "repository"},
    {"gcePersistentDisk", ""},
    {"awsElasticBlockStore", "volumeID"},
    {"secret", "secretName"},
    {"nfs", "server path"},
    {"iscsi", "targetPortal iqn"},
    {"glusterfs", "endpoints path"},
    {"flocker", ""},
    {"persistentVolumeClaim", "claimName"},
    {"rbd", "monitors image"},
    {"cinder", "volumeID"},
    {"cephfs", "monitors"},
    {"quobyte", "registry volume"},
    {"downwardAPI", ""},
    {"fc", ""},
    {"flexVolume", "driver"},
    {"configMap", "name"},
    {"azureFile", "secretName shareName"},
    {"vsphereVolume", "volumePath"},
    {"photonPersistentDisk", "pdID"},
    {"portworxVolume", "volumeID"},
    {"azureDisk", "diskName diskURI"},
    {"storageos", "volumeName"},
    {"projected", ""},
    {"scaleIO", "gateway system volumeName"},
    {"csi", "driver"},
    {"ephemeral", "volumeClaimTemplate"},
    {"image", ""}};

bool StepsBack(std::string_view path) {
  const std::vector<std::string_view> steps = absl::StrSplit(path, '/');
  return std::ranges::contains(steps, "..");
}

void CheckFile(const Field& file) {
  const Field path = file["path"];
  path.Needed();
  CheckInnerPath(path);
  if (path.str().starts_with("..") && !path.str().starts_with("../"))
    path.Invalid("must not start with '..'");
  file["mode"].Between(0, 0777);
}

void CheckKeyFiles(const Field& source) {
  for (const Field& file : source["items"].items()) {
    file["key"].Needed();
    CheckFile(file);
  }
}

void CheckDownwardFiles(const Field& source) {
  for (const Value& item : source.value()["items"].items()) {
    const Field file = source.Holding(item);
    CheckFile(file);
    if (item.has("fieldRef")) {
      CheckFieldRef(file["fieldRef"], {"metadata.annotations", "metadata.labels", "metadata.name",
                                       "metadata.namespace", "metadata.uid"});
    } else if (item.has("resourceFieldRef")) {
      file["resourceFieldRef"]["containerName"].Needed();
    } else {
      file.Required("one of fieldRef and resourceFieldRef is required");
    }
  }
}

void CheckProjections(const Field& volume) {
  for (const Field& source : volume["sources"].items()) {
    if (source.value().size() > 1) source.Forbidden("may have only one volume type");
    for (const char* kind : {"secret", "configMap"}) {
      if (source[kind].is_set()) source[kind]["name"].Needed();
      CheckKeyFiles(source[kind]);
    }
    CheckDownwardFiles(source["downwardAPI"]);
    if (const Field token = source["serviceAccountToken"]; token.is_set()) {
      token["expirationSeconds"].Between(600, int64_t{1} << 32);
      CheckInnerPath(token["path"]);
      volume["path"].Holding(token["path"].value()).Needed();
    }
  }
}

void CheckSource(std::string_view kind, const Field& source) {
  source["defaultMode"].Between(0, 0777);
  if (kind == "secret" || kind == "configMap") CheckKeyFiles(source);
  if (kind == "downwardAPI") CheckDownwardFiles(source);
  if (kind == "projected") CheckProjections(source);
  if (kind == "emptyDir" && IsNegative(source["sizeLimit"].value()))
    source["sizeLimit"].Forbidden("may not be negative");
  if (kind == "hostPath" && source["path"].is_filled()) {
    if (StepsBack(source["path"].str())) source["path"].Invalid("must not contain '..'");
    source["type"].MayBeOneOf({"BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate",
                               "File", "FileOrCreate", "Socket"});
  }
  if (kind == "nfs" && !source["path"].str().starts_with('/'))
    source["path"].Invalid("must be an absolute path");
  if (const Field claim = source["volumeClaimTemplate"]; claim.is_set()) {
    CheckLabels(claim["metadata"]["labels"]);
    CheckClaimSpec(claim["spec"]);
  }
}

}  // namespace

bool IsNegative(const Value& quantity) { return quantity.str().starts_with('-'); }

void CheckInnerPath(const Field& path) {
  if (path.str().starts_with('/')) path.Invalid("must be a relative path");
  if (StepsBack(path.str())) path.Invalid("must not contain '..'");
}

std::vector<Value> CheckVolumes(const Field& volumes) {
  std::vector<Value> sound;
  for (const Field& volume : volumes.items()) {
    const size_t earlier = volume.faults();
    int sources = 0;
    for (const auto& [kind, needs] : kVolumeSources) {
      if (!volume.value().has(kind)) continue;
      if (++sources > 1) {
        volume[kind].Forbidden("may not specify more than 1 volume type");
        continue;
      }
      for (const std::string_view need : absl::StrSplit(needs, ' ', absl::SkipEmpty()))
        volume[kind][need].Needed();
      CheckSource(kind, volume[kind]);
    }
    const Field name = volume["name"];
    name.IsNeeded(kDnsLabel);
    if (std::ranges::contains(sound, name.value())) name.Duplicate();
    if (volume.faults() == earlier) sound.push_back(name.value());
  }
  return sound;
}

void CheckClaimSpec(const Field& spec) {
  const Field modes = spec["accessModes"];
  modes.Needed();
  for (const Value& mode : modes.value().items()) {
    modes.Holding(mode).IsOneOf(
        {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
    if (mode == "ReadWriteOncePod" && modes.value().size() > 1)
      modes.Forbidden("may not use ReadWriteOncePod with other access modes");
  }
  CheckLabelSelector(spec["selector"]);
  const Field size =
      spec["resources"].Entry("storage").Holding(spec["resources"]["requests"]["storage"].value());
  if (size.Needed() && Quantity::FromValue(size.value()).value_or(Quantity()) <= Quantity())
    size.Invalid("must be greater than zero");
  spec["storageClassName"].MayBe(kDnsSubdomain);
  if (spec["volumeMode"].is_set()) spec["volumeMode"].IsOneOf({"Block", "Filesystem"});
}

}  // namespace kstage::validation
