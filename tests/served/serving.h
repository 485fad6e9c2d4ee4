#pragma once

#include <csignal>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/kstage.h"
#include "real/subprocess.h"
#include "support/files.h"

namespace kstage::testing {

using Words = std::vector<std::string>;

inline constexpr std::string_view kWebDeployment = R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {kwok.x-k8s.io/usage-cpu: 40m}}
    spec: {containers: [{name: web, image: "web:1"}]}
)";

inline constexpr std::string_view kGameCrd = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: games.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Game, plural: games}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {players: {type: integer, minimum: 1}}}
)";

inline constexpr std::string_view kChess = R"(
apiVersion: example.com/v1
kind: Game
metadata: {name: chess}
spec: {players: 2}
)";

// A `kstage serve` that is ready, with a temporary folder of its own. Everything throws on failure.
class Serving {
 public:
  explicit Serving(Words flags = {}, const std::string& input = "")
      : process_(Command(std::move(flags)),
                 {.input = input, .environment = {{"TMPDIR", temporary_.path()}}}) {
    if (!process_.WaitForOutput("serving on")) throw std::runtime_error(process_.err());
  }
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;
  ~Serving() {
    process_.Signal(SIGTERM);
    process_.Wait();
  }

  Subprocess& process() { return process_; }
  const std::filesystem::path& temporary() const { return temporary_.path(); }
  // The one that it has printed.
  std::string kubeconfig() const {
    const std::string line = process_.out();
    return line.substr(line.find('=') + 1, line.find('\n') - line.find('=') - 1);
  }
  SubprocessOptions options(std::string_view input = "") const {
    return {.input = std::string(input), .environment = {{"KUBECONFIG", kubeconfig()}}};
  }

  Finished TryKubectl(Words words, std::string_view input = "") const {
    words.insert(words.begin(), "kubectl");
    return Subprocess::Run(std::move(words), options(input));
  }
  std::string Kubectl(const Words& words, std::string_view input = "") const {
    Finished run = TryKubectl(words, input);
    if (run.exit_code != 0) throw std::runtime_error("kubectl " + words[0] + ": " + run.err);
    return std::move(run.out);
  }

 private:
  static Words Command(Words flags) {
    flags.insert(flags.begin(), "serve");
    return KstageCommand(std::move(flags));
  }

  ScratchFolder temporary_;
  Subprocess process_;
};

}  // namespace kstage::testing
