#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "value/value.h"

namespace kstage::cli {

// That of a command which kstage has run for the user may be any other.
enum ExitCode : int { kSuccess = 0, kFailure = 1, kBadUsage = 2 };

struct Flag {
  enum class Type {
    kSwitch,
    kText,
    kList,      // Repeatable, or separated by commas.
    kRepeated,  // A list whose items may have commas.
    kCount,
    kDuration,
    kTime,
  };

  // As in "-c,--config". A name without dashes is positional.
  std::string names;
  // Its name in the Arguments.
  std::string key;
  Type type = Type::kText;
  std::string placeholder;
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  // Left out of help and completion.
  bool hidden = false;
};

// The flags that were given, already checked against their types.
class Arguments {
 public:
  explicit Arguments(Value given) : given_(std::move(given)) {}

  const Value& all() const { return given_; }
  // Null if the flag was not given.
  const Value& operator[](std::string_view key) const { return given_[key]; }
  std::string text(std::string_view key) const { return std::string(given_[key].str()); }
  std::vector<std::string> list(std::string_view key) const;
  Duration duration(std::string_view key, Duration otherwise) const {
    return ParseDuration(given_[key].str()).value_or(otherwise);
  }

 private:
  Value given_;
};

struct Command {
  // One word, or two as in "create cluster".
  std::string name;
  // Without one, the command is left out of help and completion.
  std::string summary;
  std::string example;  // One to a line.
  std::vector<Flag> flags;
  std::function<ExitCode(const Arguments&)> run;
  // Its flags go before its name. All that follows is left unread, as the list "rest".
  bool passes_on = false;
  // Likewise for all that follows "--".
  bool runs_command = false;
};

// Runs the command that the arguments name. Flags without a command are for `fallback`. As in
// kwokctl, --name, --dry-run, -c and -v may also stand before a command that has --name.
ExitCode Dispatch(std::span<const Command> commands, std::string_view fallback,
                  std::vector<std::string> arguments);

// Runs kstage as `etcd` or `kube-apiserver`, if it has been called by one of those names.
std::optional<ExitCode> PlayForEnvtest(std::string_view called_as,
                                       std::span<const std::string> flags);

// Each is in the file of its name.
Command CheckCommand();
Command EnvtestCommand();
Command ExplainCommand();
Command FaultsCommand();
Command ManifestsCommand();
Command PacksCommand();
Command ProbeAgentCommand();
Command RunCommand();
Command ServeCommand();
Command SimulateCommand();
Command TestCommand();

// Those of local clusters, in the order of the help.
std::vector<Command> ClusterCommands();
// The commands must outlive the result.
Command CompletionCommand(const std::vector<Command>& commands);

}  // namespace kstage::cli
