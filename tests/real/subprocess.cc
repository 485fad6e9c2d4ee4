#include "real/subprocess.h"

#include <absl/strings/str_join.h>

#include <stdexcept>

#include "support/values.h"

namespace kstage::testing {

Subprocess::Subprocess(std::vector<std::string> command, const SubprocessOptions& options) {
  const MemoryFile input(options.input);
  ProcessOptions process{.command = std::move(command),
                         .environment = {{"HOME", home_.path()}},
                         .folder = options.folder,
                         .input = input.fd(),
                         .output = out_.fd(),
                         .errors = err_.fd()};
  for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy",
                           "no_proxy", "KUBECONFIG", "KUBERNETES_MASTER", "KUBERNETES_SERVICE_HOST",
                           "KUBERNETES_SERVICE_PORT", "KWOK_WORKDIR", "KSTAGE_HOME"}) {
    process.environment[name] = std::nullopt;
  }
  for (const auto& [name, value] : options.environment) process.environment[name] = value;
  process_ = Must(ChildProcess::Start(process));
}

Finished Subprocess::Run(std::vector<std::string> command, const SubprocessOptions& options) {
  const std::string text = absl::StrJoin(command, " ");
  Subprocess process(std::move(command), options);
  const std::optional<int> code = process.Wait();
  if (!code) throw std::runtime_error(text + " did not end; it said: " + process.err());
  return {*code, process.out(), process.err()};
}

bool Subprocess::WaitForOutput(std::string_view text, Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  const auto written = [&] { return out().contains(text) || err().contains(text); };
  while (!written() && !Wait(10ms) && std::chrono::steady_clock::now() < deadline) {
  }
  return written();
}

}  // namespace kstage::testing
