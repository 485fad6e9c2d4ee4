#include "cli/output.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/log.h"

namespace kstage::cli {

ExitCode Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return kSuccess;
  }
  // A reader such as `head` has had what it wants.
  if (errno == EPIPE) return kFailure;
  return PrintError(fmt::format("cannot write the output: {}", std::strerror(errno)));
}

void OutliveOutput() { std::signal(SIGPIPE, SIG_IGN); }

ExitCode PrintError(std::string_view message) {
  PrintDiagnostics({{.message = std::string(message)}});
  return kFailure;
}

bool PrintDiagnostics(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : Readable(diagnostics))
    std::fputs(diagnostic.Render().c_str(), stderr);
  return !HasErrors(diagnostics);
}

void LogWithoutTimes() {
  SetLogSink([](LogLevel level, std::string_view line) {
    constexpr std::array kNames{"debug", "info", "warning", "error"};
    std::fputs(fmt::format("{}: {}\n", kNames.at(static_cast<size_t>(level)), line).c_str(),
               stderr);
  });
}

}  // namespace kstage::cli
