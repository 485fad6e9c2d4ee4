#include <absl/strings/str_split.h>

#include <algorithm>

#include "kube/object.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

void CheckFilePath(const Field& path) {
  path.Needed();
  CheckInnerPath(path);
  if (path.str().starts_with("..") && !path.str().starts_with("../"))
    path.Invalid("must not start with '..'");
}

void CheckFile(const Field& file) {
  CheckFilePath(file["path"]);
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
      if (item.has("resourceFieldRef"))
        file.Invalid("cannot have both fieldRef and resourceFieldRef");
    } else if (item.has("resourceFieldRef")) {
      CheckResourceRef(file["resourceFieldRef"], true);
    } else {
      file.Required("one of fieldRef and resourceFieldRef is required");
    }
  }
}

void CheckProjections(const Field& volume) {
  std::vector<Value> paths;
  for (const Field& source : volume["sources"].items()) {
    for (const Value& files : source.value().values()) {
      for (const Value& file : files["items"].items()) {
        if (std::ranges::contains(paths, file["path"]))
          volume.Holding(file["path"]).Invalid("two files have this path");
        if (file["path"] != Value("")) paths.push_back(file["path"]);
      }
    }
    if (source.value().size() > 1) source.Forbidden("may have only one volume type");
    for (const char* kind : {"secret", "configMap"}) {
      if (source[kind].is_set()) source[kind]["name"].Needed();
      CheckKeyFiles(source[kind]);
    }
    CheckDownwardFiles(source["downwardAPI"]);
    if (const Field token = source["serviceAccountToken"]; token.is_set()) {
      token["expirationSeconds"].Between(600, int64_t{1} << 32);
      CheckFilePath(volume["path"].Holding(token["path"].value()));
    }
  }
}

// A name or a path is that of a mount or of a device, but not of both.
void CheckApart(const Field& own, const Value& others, std::string_view key) {
  if (!FindBy(others.items(), key, own.value()).is_null())
    own.Invalid("must not be in both volumeMounts and volumeDevices");
}

void CheckUsedOnce(const Field& field, std::vector<Value>& seen) {
  if (std::ranges::contains(seen, field.value())) field.Invalid("must be unique");
  seen.push_back(field.value());
}

// `mount` has the path of its list.
void CheckMountOptions(const Field& mount, bool privileged) {
  CheckInnerPath(mount["subPath"]);
  CheckInnerPath(mount["subPathExpr"]);
  const Field propagation = mount["mountPropagation"];
  propagation.IfSetIsOneOf({"Bidirectional", "HostToContainer", "None"});
  if (propagation.str() == "Bidirectional" && !privileged)
    propagation.Forbidden("Bidirectional is only for privileged containers");
  const Field recursive = mount["recursiveReadOnly"];
  recursive.IfSetIsOneOf({"Disabled", "Enabled", "IfPossible"});
  if (recursive.IsAmong({"Enabled", "IfPossible"}) &&
      (!mount["readOnly"].is_true() || (propagation.is_set() && propagation.str() != "None"))) {
    recursive.Forbidden("needs readOnly, and no mountPropagation");
  }
}

void CheckDevices(const Field& container, const Value& volumes, std::span<const Value> sound) {
  const Value& mounts = container.value()["volumeMounts"];
  std::vector<Value> names;
  std::vector<Value> paths;
  for (const Field& device : container["volumeDevices"].items()) {
    const Field name = device["name"];
    const Field path = device["devicePath"];
    if (name.Needed()) CheckUsedOnce(name, names);
    const Value& volume = FindBy(volumes.items(), "name", name.value());
    if (!std::ranges::contains(sound, name.value())) {
      name.NotFound();
    } else if (!volume.has("persistentVolumeClaim") && !volume.has("ephemeral")) {
      name.Invalid("only a claim can be a block device");
    }
    path.Needed();
    CheckUsedOnce(path, paths);
    if (StepsBack(path.str())) path.Invalid("must not contain '..'");
    CheckApart(name, mounts, "name");
    CheckApart(path, mounts, "mountPath");
  }
}

}  // namespace

bool StepsBack(std::string_view path) {
  const std::vector<std::string_view> steps = absl::StrSplit(path, '/');
  return std::ranges::contains(steps, "..");
}

void CheckFiles(std::string_view kind, const Field& source) {
  source["defaultMode"].Between(0, 0777);
  if (kind == "secret" || kind == "configMap") CheckKeyFiles(source);
  if (kind == "downwardAPI") CheckDownwardFiles(source);
  if (kind == "projected") CheckProjections(source);
}

void CheckInnerPath(const Field& path) {
  if (path.str().starts_with('/')) path.Invalid("must be a relative path");
  if (StepsBack(path.str())) path.Invalid("must not contain '..'");
}

std::vector<Value> CheckVolumes(const Field& volumes) {
  std::vector<Value> sound;
  for (const Field& volume : volumes.items()) {
    const size_t earlier = volume.faults();
    CheckVolumeSource(volume, false);
    const Field name = volume["name"];
    if (const Value& iscsi = volume.value()["iscsi"];
        iscsi.has("initiatorName") && name.str().size() + iscsi["targetPortal"].str().size() > 63)
      name.Invalid("with the targetPortal, it may have at most 63 characters");
    name.IsNeeded(kDnsLabel);
    if (std::ranges::contains(sound, name.value())) name.Duplicate();
    if (volume.faults() == earlier) sound.push_back(name.value());
  }
  return sound;
}

void CheckMounts(const Field& container, const Value& volumes, std::span<const Value> sound) {
  const Field mounts = container["volumeMounts"];
  const Value& devices = container.value()["volumeDevices"];
  std::vector<Value> paths;
  for (const Field& mount : mounts.items()) {
    mount["name"].Needed();
    if (!std::ranges::contains(sound, mount["name"].value())) mount["name"].NotFound();
    mount["mountPath"].Needed();
    CheckUsedOnce(mount["mountPath"], paths);
    CheckApart(mount["name"], devices, "name");
    CheckApart(mount["mountPath"], devices, "devicePath");
    if (mount["subPath"].is_filled() && mount["subPathExpr"].is_filled())
      mount["subPathExpr"].Invalid("subPathExpr and subPath are mutually exclusive");
    CheckMountOptions(mounts.Holding(mount.value()),
                      container.value()["securityContext"]["privileged"].boolean());
  }
  CheckDevices(container, volumes, sound);
}

}  // namespace kstage::validation
