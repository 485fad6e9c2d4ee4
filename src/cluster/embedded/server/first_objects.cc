#include "cluster/embedded/server/first_objects.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "value/json.h"
#include "value/yaml.h"

namespace kstage::embedded_files {
std::string_view DefaultRoles();
}  // namespace kstage::embedded_files

namespace kstage::embedded {
namespace {

constexpr const char* kOwnObjects = R"(
  - apiVersion: v1
    kind: Service
    metadata: {{name: kubernetes, labels: {{component: apiserver, provider: kubernetes}}}}
    spec: {{clusterIP: {}, ports: [{{name: https, port: 443, targetPort: {}}}]}}
  - apiVersion: networking.k8s.io/v1
    kind: ServiceCIDR
    metadata: {{name: kubernetes}}
    spec: {{cidrs: [{}]}}
  - {{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: system-cluster-critical}}, value: 2000000000}}
  - {{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: system-node-critical}}, value: 2000001000}}
)";

}  // namespace

std::vector<Value> FirstObjects(int port, const ServiceAddresses& addresses) {
  const Value own =
      ParseYaml(fmt::format(kOwnObjects, addresses.AddressAt(1).str(), port, addresses.range()))
          .value();
  std::vector<Value> objects(std::from_range, own.items());
  for (const std::string_view line :
       absl::StrSplit(embedded_files::DefaultRoles(), '\n', absl::SkipEmpty()))
    objects.push_back(ParseJson(line).value());
  return objects;
}

}  // namespace kstage::embedded
