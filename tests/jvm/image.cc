#include "jvm/image.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <stdexcept>
#include <vector>

#include "net/child_process.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

constexpr std::string_view kProject = R"(<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>kit</artifactId><version>1</version>
  <dependencyManagement><dependencies>
    <dependency>
      <groupId>io.quarkus.platform</groupId><artifactId>quarkus-camel-bom</artifactId>
      <version>{0}</version><type>pom</type><scope>import</scope>
    </dependency>
    <dependency>
      <groupId>io.quarkus.platform</groupId><artifactId>quarkus-bom</artifactId>
      <version>{0}</version><type>pom</type><scope>import</scope>
    </dependency>
  </dependencies></dependencyManagement>
  <dependencies>{1}</dependencies>
  <build><plugins><plugin>
    <groupId>io.quarkus</groupId><artifactId>quarkus-maven-plugin</artifactId><version>{0}</version>
    <executions><execution><goals><goal>build</goal></goals></execution></executions>
  </plugin></plugins></build>
</project>)";

std::string Artifact(std::string_view group, std::string_view id) {
  return fmt::format("<dependency><groupId>{}</groupId><artifactId>{}</artifactId></dependency>",
                     group, id);
}

std::string ProjectOf(const Value& kit) {
  std::string artifacts;
  for (const Value& dependency : kit["spec"]["dependencies"].items()) {
    const std::vector<std::string> parts = absl::StrSplit(dependency.str(), ':');
    artifacts += parts[0] == "camel"
                     ? Artifact("org.apache.camel.quarkus", "camel-quarkus-" + parts.at(1))
                     : Artifact(parts.at(1), parts.at(2));
  }
  return fmt::format(kProject, kit["status"]["runtimeVersion"].str(), artifacts);
}

// The error is what Maven said.
Result<> Package(const ScratchFolder& folder, const std::string& project) {
  folder.Write("pom.xml", project);
  const MemoryFile said;
  const auto maven =
      Must(ChildProcess::Start({.command = {"mvn", "--batch-mode", "--quiet", "package"},
                                .folder = folder.path(),
                                .output = said.fd(),
                                .errors = said.fd()}));
  if (maven->Wait(20min) != 0) return Fail("{}", said.Contents());
  return {};
}

}  // namespace

Image::Image(const Value& kit, std::string_view own_routes) {
  if (!own_routes.empty()) project_.Write("src/main/resources/camel/own.yaml", own_routes);
  const std::string project = ProjectOf(kit);
  const Result<> built = Package(project_, project);
  if (built) return;
  // Some mirrors lack this extension, and have the library that it wraps.
  constexpr std::string_view kLoader = "camel-quarkus-java-joor-dsl";
  const std::string& said = built.error().message;
  if (!said.contains("Could not resolve dependencies") || !said.contains(kLoader))
    throw std::runtime_error(said);
  fmt::print("NOTE: Maven cannot get {}, so camel-java-joor-dsl takes its place.\n", kLoader);
  Must(Package(project_, absl::StrReplaceAll(
                             project, {{Artifact("org.apache.camel.quarkus", kLoader),
                                        Artifact("org.apache.camel", "camel-java-joor-dsl")}})));
}

Value Image::Artifacts() const {
  std::vector<Value> artifacts;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder())) {
    if (!file.is_regular_file()) continue;
    const std::string target = "dependencies" / file.path().lexically_relative(folder());
    artifacts.push_back(
        Value::Object({{"id", file.path().filename().string()}, {"target", target}}));
  }
  return Value::Array(artifacts);
}

}  // namespace kstage::testing
