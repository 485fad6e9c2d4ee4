#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

void CheckLocalPath(const Field& source, bool /*persistent*/) {
  if (!source["path"].is_filled()) return;
  if (StepsBack(source["path"].str())) source["path"].Invalid("must not contain '..'");
  source["type"].MayBeOneOf({"BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File",
                             "FileOrCreate", "Socket"});
}

void CheckSecretRef(const Field& source, bool persistent) {
  const Field secret = source["secretRef"];
  if (secret.is_set()) secret["name"].Needed();
  if (secret.is_set() && persistent) secret["namespace"].Needed();
}

void CheckPartition(const Field& source, bool /*persistent*/) {
  source["partition"].Between(0, 255);
}

void CheckIscsi(const Field& source, bool persistent) {
  constexpr Syntax kIscsiName{
      [](std::string_view text) {
        return Matches(
            text,
            R"(^(iqn\.\d{4}-\d\d\.[[:alnum:].-]+:[^\s$&*,;|]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$)");
      },
      "an iSCSI name of the type iqn, eui or naa"};
  source["iqn"].MayBe(kIscsiName);
  source["initiatorname"].Holding(source["initiatorName"].value()).IfSetIs(kIscsiName);
  source["lun"].Between(0, 255);
  if ((source["chapAuthDiscovery"].is_true() || source["chapAuthSession"].is_true()) &&
      !source["secretRef"].is_set()) {
    source["secretRef"].Required("CHAP needs it");
  }
  if (persistent) CheckSecretRef(source, false);
}

void CheckFibreChannel(const Field& source, bool /*persistent*/) {
  const Field targets = source["targetWWNs"];
  if (!source["wwids"].is_filled()) targets.Needed();
  if (!targets.is_filled()) return;
  if (source["wwids"].is_filled()) targets.Invalid("cannot be given together with wwids");
  if (source["lun"].Needed()) source["lun"].Between(0, 255);
}

void CheckFlocker(const Field& source, bool /*persistent*/) {
  if (!source.is_filled()) source.Required("needs datasetName or datasetUUID");
  if (source.value().size() > 1) source.Invalid("cannot have both datasetName and datasetUUID");
  if (source["datasetName"].str().contains('/'))
    source["datasetName"].Invalid("must not contain '/'");
}

void CheckQuobyte(const Field& source, bool /*persistent*/) {
  if (!source["registry"].is_filled()) return;
  if (source["tenant"].str().size() > 64) return source["tenant"].Required("of at most 64 bytes");
  if (!Matches(std::string(source["registry"].str()) + ",", R"(^((\[[^],]*\]|[^:,]*):[^:,]*,)+$)"))
    source["registry"].Invalid("must be host:port, or several of those with commas");
}

void CheckFlexOptions(const Field& source, bool /*persistent*/) {
  for (const Value& key : source.value()["options"].keys()) {
    const std::string domain =
        "." + absl::AsciiStrToLower(key.str().substr(0, key.str().find('/')));
    if (domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io"))
      source["options"].Entry(key.str()).Holding(key).Invalid("has a reserved domain");
  }
}

void CheckAzureDisk(const Field& source, bool /*persistent*/) {
  source["cachingMode"].IfSetIsOneOf({"None", "ReadOnly", "ReadWrite"});
  source["kind"].IfSetIsOneOf({"Dedicated", "Managed", "Shared"});
  const std::string start = source["kind"].str() == "Managed" ? "/subscriptions/" : "https://";
  if (!source["diskURI"].str().starts_with(start)) source["diskURI"].IsOneOf({start + "..."});
}

void CheckStorageOs(const Field& source, bool persistent) {
  source["volumeName"].MayBe(kDnsLabel);
  source["volumeNamespace"].MayBe(kDnsLabel);
  CheckSecretRef(source, persistent);
}

void CheckCsi(const Field& source, bool persistent) {
  CheckDriverName(source["driver"]);
  if (!persistent) {
    const Field secret = source["nodePublishSecretRef"];
    if (secret.is_set() && secret["name"].Needed())
      source["name"].Holding(secret["name"].value()).Is(kDnsSubdomain);
    return;
  }
  source["volumeHandle"].Needed();
  for (const char* key : {"controllerPublishSecretRef", "controllerExpandSecretRef",
                          "nodePublishSecretRef", "nodeExpandSecretRef"}) {
    if (!source[key].is_set()) continue;
    source[key]["name"].IsNeeded(kDnsSubdomain);
    source[key]["namespace"].IsNeeded(kDnsLabel);
  }
}

void CheckEphemeral(const Field& source, bool /*persistent*/) {
  const Field claim = source["volumeClaimTemplate"];
  if (!claim.is_set()) return claim.Required();
  const Field metadata = claim["metadata"];
  CheckLabels(metadata["labels"]);
  CheckAnnotations(metadata["annotations"]);
  for (const auto& [key, value] : metadata.value().members()) {
    if (key != "labels" && key != "annotations" && !value.is_null())
      metadata[key == "uid" ? "uID" : key].Forbidden("cannot be set");
  }
  CheckClaimSpec(claim["spec"]);
}

struct SourceKind {
  std::string_view name;
  std::string_view needs;  // Its required fields.
  void (*check)(const Field& source, bool persistent) = nullptr;
};

// In the order in which the API server counts those of a pod.
constexpr SourceKind kSourceKinds[] = {
    {"emptyDir", "",
     [](const Field& source, bool) {
       if (IsNegative(source["sizeLimit"].value()))
         source["sizeLimit"].Forbidden("may not be negative");
     }},
    {"hostPath", "path", CheckLocalPath},
    {"gitRepo", "repository",
     [](const Field& source, bool) { CheckInnerPath(source["directory"]); }},
    {"gcePersistentDisk", "pdName", CheckPartition},
    {"awsElasticBlockStore", "volumeID", CheckPartition},
    {"secret", "secretName"},
    {"nfs", "server path",
     [](const Field& source, bool) {
       if (!source["path"].str().starts_with('/'))
         source["path"].Invalid("must be an absolute path");
     }},
    {"iscsi", "targetPortal iqn", CheckIscsi},
    {"glusterfs", "endpoints path",
     [](const Field& source, bool) { source["endpointsNamespace"].IfSetIs(kDnsLabel); }},
    {"flocker", "", CheckFlocker},
    {"persistentVolumeClaim", "claimName"},
    {"rbd", "monitors image"},
    {"cinder", "volumeID", CheckSecretRef},
    {"cephfs", "monitors"},
    {"quobyte", "registry volume", CheckQuobyte},
    {"downwardAPI", ""},
    {"fc", "", CheckFibreChannel},
    {"flexVolume", "driver", CheckFlexOptions},
    {"configMap", "name"},
    {"azureFile", "secretName shareName",
     [](const Field& source, bool) {
       if (source["secretNamespace"].is_set()) source["secretNamespace"].Needed();
     }},
    {"vsphereVolume", "volumePath"},
    {"photonPersistentDisk", "pdID"},
    {"portworxVolume", "volumeID"},
    {"azureDisk", "diskName diskURI", CheckAzureDisk},
    {"local", "path", CheckLocalPath},
    {"storageos", "volumeName", CheckStorageOs},
    {"projected", ""},
    {"scaleIO", "gateway system volumeName"},
    {"csi", "", CheckCsi},
    {"ephemeral", "", CheckEphemeral},
    {"image", ""}};

}  // namespace

void CheckDriverName(const Field& name) {
  name.Needed();
  name.HasAtMost(63);
  name.Holding(absl::AsciiStrToLower(name.str())).Is(kDnsSubdomain);
}

void CheckVolumeSource(const Field& holder, bool persistent) {
  int count = 0;
  for (const auto& [name, needs, check] : kSourceKinds) {
    if (!holder.value().has(name)) continue;
    // The API server misspells three of them.
    if (++count > 1 && (!persistent || name != "flexVolume")) {
      const std::string_view spelt = name == "cephfs" ? "cephFS" : name;
      holder[name == "downwardAPI" ? "downwarAPI" : spelt].Forbidden(
          "may not specify more than 1 volume type");
      continue;
    }
    const Field source =
        holder[name == "gcePersistentDisk" ? "persistentDisk" : name].Holding(holder.value()[name]);
    for (const std::string_view need : absl::StrSplit(needs, ' ', absl::SkipEmpty()))
      source[need].Needed();
    if (check != nullptr) check(source, persistent);
    CheckFiles(name, source);
    if (name == "local" && !holder["nodeAffinity"].is_set())
      holder["nodeAffinity"].Required("a local volume needs it");
  }
  if (count == 0) holder.Required("must specify a volume type");
}

}  // namespace kstage::validation
