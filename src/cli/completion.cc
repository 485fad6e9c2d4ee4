#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "cli/command.h"
#include "cli/output.h"
#include "engine/controllers.h"
#include "engine/packs.h"

namespace kstage::cli {
namespace {

using Words = std::set<std::string>;

// What may follow each beginning of a command line: "", "get", "get clusters", and with a flag that
// takes a value, "get clusters -o". No words means files.
using Followers = std::map<std::string, Words>;

Words ValuesOf(const Flag& flag) {
  Words values(flag.choices.begin(), flag.choices.end());
  if (flag.key == "pack") {
    for (const Pack& pack : Packs()) values.emplace(pack.name);
  } else if (flag.key == "controller") {
    for (const ControllerDefinition& controller : Controllers()) values.emplace(controller.name);
  }
  return values;
}

Followers FollowersOf(const std::vector<Command>& commands) {
  Followers followers{{"", {"--help", "--version", "--name", "--dry-run"}}};
  for (const Command& command : commands) {
    if (command.summary.empty()) continue;
    const std::vector<std::string> words = absl::StrSplit(command.name, ' ');
    followers[""].insert(words[0]);
    if (words.size() > 1) followers[words[0]].insert(words[1]);
    followers[command.name].insert("--help");
    for (const Flag& flag : command.flags) {
      if (flag.hidden || command.passes_on) continue;
      if (!flag.names.starts_with('-')) {
        followers[command.name].merge(ValuesOf(flag));
        continue;
      }
      for (const std::string_view name : absl::StrSplit(flag.names, ',')) {
        followers[command.name].emplace(name);
        if (flag.type != Flag::Type::kSwitch)
          followers[fmt::format("{} {}", command.name, name)] = ValuesOf(flag);
      }
    }
  }
  return followers;
}

// Each script has a function of the table, which fails for a beginning that it does not know. The
// command is the longest run of words that it knows. Flags are offered only after a dash.
constexpr std::string_view kShellTable = R"sh(_kstage_after() {
  case $1 in
CASES    *) return 1 ;;
  esac
}
_kstage_words() { # CURRENT WORD...
  local current=$1 command='' previous='' word
  shift
  for word in "$@"; do
    if [[ $word != -* && $previous != --name ]] && _kstage_after "${command:+$command }$word" >/dev/null; then
      command=${command:+$command }$word
    fi
    previous=$word
  done
  [[ $previous == -* ]] && _kstage_after "$command $previous" && return
  for word in $(_kstage_after "$command"); do
    [[ $word == -* && $current != -* ]] || printf '%s\n' "$word"
  done
}
)sh";

constexpr std::string_view kBash = R"sh(_kstage() {
  local current=${COMP_WORDS[COMP_CWORD]}
  mapfile -t COMPREPLY < <(compgen -W "$(_kstage_words "$current" "${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "$current")
}
complete -o default -F _kstage kstage
)sh";

constexpr std::string_view kZsh = R"sh(_kstage() {
  compadd -- $(_kstage_words "${words[CURRENT]}" "${(@)words[2,CURRENT-1]}") || _files
}
if [[ ${funcstack[1]} == _kstage ]]; then _kstage; else compdef _kstage kstage; fi
)sh";

constexpr std::string_view kFish = R"sh(function __kstage_after
  switch $argv[1]
CASES    case '*'; return 1
  end
  return 0
end
function __kstage_words
  set -l known
  set -l previous ''
  for word in (commandline -opc)[2..]
    if not string match -q -- '-*' $word; and test $previous != --name; and __kstage_after (string join -- ' ' $known $word) >/dev/null
      set -a known $word
    end
    set previous $word
  end
  string match -q -- '-*' $previous; and __kstage_after "$known $previous" | string split -n ' '
  and return
  string match -q -- '-*' $previous; and __kstage_after "$known $previous" >/dev/null; and return 1
  if string match -q -- '-*' (commandline -ct)
    __kstage_after "$known" | string split -n ' '
  else
    __kstage_after "$known" | string split -n ' ' | string match -v -- '-*'
  end
end
complete -c kstage -f -n '__kstage_words >/dev/null' -a '(__kstage_words)'
)sh";

std::string Script(std::string_view shell, const Followers& followers) {
  std::string cases;
  for (const auto& [beginning, words] : followers) {
    const std::string list = fmt::format("{}", fmt::join(words, " "));
    cases += shell == "fish" ? fmt::format("    case '{}'; echo '{}'\n", beginning, list)
                             : fmt::format("    '{}') echo '{}' ;;\n", beginning, list);
  }
  if (shell == "fish") return absl::StrReplaceAll(kFish, {{"CASES", cases}});
  const std::string table = absl::StrReplaceAll(kShellTable, {{"CASES", cases}});
  return shell == "bash" ? table + std::string(kBash)
                         : "#compdef kstage\n" + table + std::string(kZsh);
}

}  // namespace

Command CompletionCommand(const std::vector<Command>& commands) {
  return {.name = "completion",
          .summary = "Print a script that completes commands and flags in a shell",
          .example =
              "source <(kstage completion bash)\n"
              "kstage completion zsh > \"${fpath[1]}/_kstage\"\n"
              "kstage completion fish > ~/.config/fish/completions/kstage.fish",
          .flags = {{.names = "shell",
                     .key = "shell",
                     .placeholder = "SHELL",
                     .help = "bash, zsh or fish",
                     .required = true,
                     .choices = {"bash", "zsh", "fish"}}},
          .run = [&commands](const Arguments& arguments) {
            return Print(Script(arguments["shell"].str(), FollowersOf(commands)));
          }};
}

}  // namespace kstage::cli
