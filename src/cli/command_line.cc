#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <filesystem>

#include "base/result.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/output.h"

namespace kstage::cli {
namespace {

using Type = Flag::Type;

// Go programs take `--flag=` for an empty value, and `-f=value`. CLI11 takes neither.
std::vector<std::string> SplitGoForms(const std::vector<std::string>& arguments) {
  std::vector<std::string> split;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    const bool go_form = argument.starts_with("--") ? equals == argument.size() - 1
                                                    : argument.starts_with('-') && equals == 2;
    split.push_back(go_form ? argument.substr(0, equals) : argument);
    if (go_form) split.push_back(argument.substr(equals + 1));
  }
  return split;
}

Value ListOf(const std::vector<std::string>& given) {
  std::vector<Value> items;
  for (const std::string& text : given) {
    if (std::error_code ignored; std::filesystem::exists(text, ignored)) {
      items.emplace_back(text);  // A file's name may have a comma.
      continue;
    }
    for (const std::string_view item : absl::StrSplit(text, ',', absl::SkipEmpty()))
      items.emplace_back(item);
  }
  return Value::Array(items);
}

Result<Value> Convert(const Flag& flag, const std::vector<std::string>& given) {
  const std::string& text = given.back();
  switch (flag.type) {
    case Type::kSwitch:
      if (bool on = false; absl::SimpleAtob(text, &on)) return on;
      return Fail("\"{}\" is neither true nor false", text);
    case Type::kList:
      return ListOf(given);
    case Type::kRepeated:
      return Value::Array(std::vector<Value>(given.begin(), given.end()));
    case Type::kCount:
      if (int64_t count = 0; absl::SimpleAtoi(text, &count) && count >= 0) return count;
      return Fail("\"{}\" is not a whole number from 0 up", text);
    case Type::kDuration:
      if (ParseDuration(text).value_or(-1s) >= 0s) return text;
      return Fail("\"{}\" is not a duration, such as 90s or 1h30m", text);
    case Type::kTime:
      if (const auto time = ParseTime(text); time && *time >= Time() && *time < Time::max())
        return text;
      return Fail("\"{}\" is not a time from 1970 to 2261, such as 2025-01-01T00:00:00Z", text);
    case Type::kText:
      break;
  }
  if (flag.choices.empty() || std::ranges::contains(flag.choices, text)) return text;
  return Fail("\"{}\" is not one of {}", text, fmt::join(flag.choices, ", "));
}

bool IsPositionalList(const Flag& flag) {
  return flag.type == Type::kList && !flag.names.starts_with('-');
}

CLI::Option* Declare(const Flag& flag, const Command& command, CLI::App& app) {
  if (flag.type == Type::kSwitch) return app.add_flag(flag.names)->description(flag.help);
  CLI::Option* option = app.add_option(flag.names)->description(flag.help)->required(flag.required);
  option->option_text(flag.placeholder)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  // `-f a b` names two files, unless `b` could be an argument of the command.
  if (flag.type == Type::kList &&
      (IsPositionalList(flag) || std::ranges::none_of(command.flags, IsPositionalList))) {
    option->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args();
  }
  return option;
}

ExitCode BadUsage(std::string_view command, std::string_view message) {
  PrintError(
      fmt::format("{}; see \"kstage {}{}--help\"", message, command, command.empty() ? "" : " "));
  return kBadUsage;
}

std::string Unexpected(std::string_view argument, const Command& command) {
  if (!argument.starts_with('-')) return fmt::format("unexpected argument \"{}\"", argument);
  argument = argument.substr(0, argument.find('='));
  std::vector<std::string_view> names;
  for (const Flag& flag : command.flags) {
    for (const std::string_view name : absl::StrSplit(flag.names, ',')) names.push_back(name);
  }
  const auto closest = ClosestWord(argument, names);
  return fmt::format("unknown flag {}{}", argument,
                     closest ? fmt::format(" (did you mean {}?)", *closest) : "");
}

ExitCode Run(const Command& command, std::vector<std::string> arguments, Value given) {
  CLI::App app(command.summary, "kstage " + command.name);
  app.footer(fmt::format("Example{}:\n  {}", command.example.contains('\n') ? "s" : "",
                         absl::StrReplaceAll(command.example, {{"\n", "\n  "}})));
  app.allow_extras();
  app.get_formatter()->column_width(36);
  app.get_formatter()->enable_footer_formatting(false);
  std::vector<CLI::Option*> options;
  options.reserve(command.flags.size());
  for (const Flag& flag : command.flags) {
    options.push_back(Declare(flag, command, app));
    if (flag.hidden) options.back()->group("");
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return Print(app.help());
  } catch (const CLI::ParseError& error) {
    return BadUsage(command.name, app.remaining().empty()
                                      ? error.what()
                                      : Unexpected(app.remaining()[0], command));
  }
  if (!app.remaining().empty())
    return BadUsage(command.name, Unexpected(app.remaining()[0], command));
  for (size_t i = 0; i < options.size(); ++i) {
    if (options[i]->empty()) continue;
    const Result<Value> value = Convert(command.flags[i], options[i]->results());
    if (!value)
      return BadUsage(command.name, options[i]->get_name() + ": " + value.error().message);
    given = given.With(command.flags[i].key, *value);
  }
  return command.run(Arguments(given));
}

std::string Listing(std::span<const Command> commands, std::string_view prefix) {
  std::string text;
  for (const Command& command : commands) {
    if (command.name.starts_with(prefix) && !command.summary.empty())
      text += fmt::format("  {:<18}{}\n", command.name, command.summary);
  }
  return text;
}

std::string Overview(std::span<const Command> commands) {
  const std::string text =
      "kstage simulates Kubernetes nodes, pods and controllers by rules that see related "
      "objects.\n\n"
      "Usage: kstage COMMAND [FLAGS]\n\n";
  return text + Listing(commands, "") +
         "\nFlags without a command are those of \"run\", so kstage can stand in for kwok.\n"
         "\"kstage COMMAND --help\" lists a command's flags; \"kstage --version\" prints the "
         "version.\n";
}

// Moves the flags that kwokctl allows before a command's words from `arguments` to `taken`.
void TakeLeadingFlags(std::span<const std::string>& arguments, std::vector<std::string>& taken) {
  constexpr std::array kNames{"--dry-run", "--name", "-c", "--config", "-v", "--v"};
  while (!arguments.empty()) {
    const std::string name = arguments[0].substr(0, arguments[0].find('='));
    const size_t count = name == arguments[0] && name != kNames[0] ? 2 : 1;
    if (!std::ranges::contains(kNames, name) || count > arguments.size()) return;
    taken.append_range(arguments.first(count));
    arguments = arguments.subspan(count);
  }
}

// Whether the word begins a command that those flags may precede.
bool IsClusterWord(std::span<const Command> commands, std::string_view word) {
  return std::ranges::any_of(commands, [&](const Command& command) {
    return command.name.substr(0, command.name.find(' ')) == word &&
           std::ranges::contains(command.flags, "--name", &Flag::names);
  });
}

Value PassedOn(std::span<const std::string> words) {
  return Value::Object({{"rest", Value::Array(std::vector<Value>(words.begin(), words.end()))}});
}

ExitCode UnknownCommand(std::span<const Command> commands, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (!command.summary.empty()) names.push_back(command.name);
  }
  const auto closest = ClosestWord(name, names);
  return BadUsage("", fmt::format("unknown command \"{}\"{}", name,
                                  closest ? fmt::format(" (did you mean \"{}\"?)", *closest) : ""));
}

// For a word such as "get", which needs a second.
ExitCode DescribeGroup(std::span<const Command> commands, const std::string& word,
                       std::span<const std::string> rest) {
  const std::string listing = Listing(commands, word + " ");
  if (listing.empty()) return UnknownCommand(commands, word);
  const std::string text = fmt::format("Usage: kstage COMMAND [FLAGS]\n\n{}", listing);
  if (!rest.empty() && (rest[0] == "--help" || rest[0] == "-h")) return Print(text);
  fmt::print(stderr, "{}", text);
  return kBadUsage;
}

}  // namespace

std::vector<std::string> Arguments::list(std::string_view key) const {
  std::vector<std::string> items;
  for (const Value& item : given_[key].items()) items.emplace_back(item.str());
  return items;
}

ExitCode Dispatch(std::span<const Command> commands, std::string_view fallback,
                  std::vector<std::string> arguments) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}", Overview(commands));
    return kBadUsage;
  }
  if (arguments[0] == "help" && arguments.size() > 1) {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  std::string name = arguments[0];
  if (name == "--help" || name == "-h" || name == "help") return Print(Overview(commands));
  if (name == "--version" || name == "version")
    return Print(fmt::format("kstage version {}\n", Version()));

  std::span<const std::string> rest = arguments;
  std::vector<std::string> flags;
  TakeLeadingFlags(rest, flags);
  if (name.starts_with('-') && (rest.empty() || !IsClusterWord(commands, rest[0]))) {
    name = fallback;
    rest = arguments;
    flags.clear();
  } else {
    name = rest[0];
    rest = rest.subspan(1);
  }
  auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    TakeLeadingFlags(rest, flags);
    if (rest.empty() || rest[0].starts_with('-') || !IsClusterWord(commands, name))
      return DescribeGroup(commands, name, rest);
    name += " " + rest[0];
    rest = rest.subspan(1);
    command = std::ranges::find(commands, name, &Command::name);
    if (command == commands.end()) return UnknownCommand(commands, name);
  }
  if (command->passes_on) return Run(*command, SplitGoForms(flags), PassedOn(rest));
  const auto dashes = command->runs_command ? std::ranges::find(rest, "--") : rest.end();
  flags.insert(flags.end(), rest.begin(), dashes);
  return Run(*command, SplitGoForms(flags),
             dashes == rest.end() ? Value() : PassedOn({dashes + 1, rest.end()}));
}

}  // namespace kstage::cli
