#include "jvm/pod_process.h"

#include <absl/strings/escaping.h>

#include <cstdlib>
#include <stdexcept>

namespace kstage::testing {

PodProcess::PodProcess(World& world, const Value& pod_template, const Image& image)
    : world_(world) {
  const Value& spec = pod_template["spec"];
  const Value& container = spec["containers"].at(0);
  const char* java_home = std::getenv("JAVA_HOME");
  if (java_home == nullptr) throw std::runtime_error("run this with `make test-jvm`");
  const std::string tools = std::filesystem::path(java_home).parent_path().parent_path();

  Words command{"sh",
                "-c",
                R"(exec bwrap --info-fd 3 "$@" 3>"$0")",
                files_.path() / "sandbox.json",
                "--unshare-user",
                "--unshare-net",
                "--die-with-parent",
                "--tmpfs",
                "/tmp",
                "--uid",
                std::to_string(spec["securityContext"]["runAsUser"].integer()),
                "--clearenv",
                "--setenv",
                "PATH",
                tools + "/bin",
                "--ro-bind",
                image.folder(),
                "/deployments/dependencies",
                "--dev-bind",
                "/dev",
                "/dev"};
  for (const std::string& folder : Words{"/usr", "/lib", "/lib64", "/proc", tools}) {
    command.append_range(Words{"--ro-bind-try", folder, folder});
  }
  command.append_range(Variables(container));
  command.append_range(Mounts(spec));
  if (container.has("workingDir"))
    command.append_range(Words{"--chdir", std::string(container["workingDir"].str())});
  const Value entrypoint = Yaml("[java, -jar, /deployments/dependencies/quarkus-run.jar]");
  for (const Value& words :
       {container.has("command") ? container["command"] : entrypoint, container["args"]}) {
    for (const Value& word : words.items()) command.emplace_back(word.str());
  }
  process_ = std::make_unique<Subprocess>(command);
}

std::string PodProcess::Get(int64_t port, std::string_view path) const {
  const Value sandbox = Json(Contents(files_.path() / "sandbox.json"));
  const Finished curl = Subprocess::Run(
      {"nsenter", "--target", std::to_string(sandbox["child-pid"].integer()), "--user", "--net",
       "--preserve-credentials", "curl", "--silent", "--show-error", "--fail", "--retry", "5",
       fmt::format("http://127.0.0.1:{}{}", port, path)});
  return curl.exit_code == 0 ? curl.out : curl.err;
}

PodProcess::Words PodProcess::Variables(const Value& container) {
  const Value fields = Yaml("{metadata.name: pod, metadata.namespace: default}");
  Words options;
  for (const Value& variable : container["env"].items()) {
    Value value = variable["value"];
    for (const auto& [type, from] : variable["valueFrom"].members()) {
      value = type == "fieldRef" ? fields[from["fieldPath"].str()]
                                 : Data(type == "secretKeyRef", from["name"])[from["key"].str()];
      if (value.is_null()) throw std::runtime_error("nothing is behind " + ToJson(variable));
    }
    options.append_range(
        Words{"--setenv", std::string(variable["name"].str()), std::string(value.str())});
  }
  return options;
}

PodProcess::Words PodProcess::Mounts(const Value& spec) {
  Words options;
  for (const Value& mount : spec["containers"].at(0)["volumeMounts"].items()) {
    const Value volume = FindBy(spec["volumes"].items(), "name", mount["name"]);
    options.append_range(Words{"--ro-bind", Project(volume) / mount["subPath"].str(),
                               std::string(mount["mountPath"].str())});
  }
  return options;
}

std::filesystem::path PodProcess::Project(const Value& volume) {
  const bool secret = volume.has("secret");
  const Value& origin = volume[secret ? "secret" : "configMap"];
  const Value all = Data(secret, origin[secret ? "secretName" : "name"]);
  Value files = origin.has("items") ? Value() : all;
  for (const Value& item : origin["items"].items())
    files = files.With(item["path"].str(), all[item["key"].str()]);

  const std::string_view name = volume["name"].str();
  const std::filesystem::path folder = files_.path() / name;
  for (const auto& [file, text] : files.members()) {
    files_.Write(fmt::format("{}/..2025_01_01/{}", name, file), text.str());
    std::filesystem::create_symlink(fmt::format("..data/{}", file), folder / file);
  }
  std::filesystem::create_directory_symlink("..2025_01_01", folder / "..data");
  return folder;
}

Value PodProcess::Data(bool secret, const Value& name) {
  Value stored = world_.Get(secret ? kSecret : kConfigMap, name.str())["data"];
  if (!secret) return stored;
  Value data;
  for (const auto& [key, encoded] : stored.members()) {
    std::string text;
    if (absl::Base64Unescape(encoded.str(), &text)) data = data.With(key, text);
  }
  return data;
}

}  // namespace kstage::testing
