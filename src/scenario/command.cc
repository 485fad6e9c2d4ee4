#include "scenario/command.h"

#include <filesystem>

#include "base/environment.h"
#include "scenario/expectation.h"

namespace kstage {

UserCommand UserCommand::Read(const Cursor& at, std::string_view file) {
  UserCommand read{.name = at["name"].text(), .restart = at["restart"].value().boolean()};
  read.within = ReadDuration(at["within"]).value_or(read.within);
  const std::filesystem::path folder =
      std::filesystem::absolute(file.empty() ? "-" : file).parent_path();
  read.process.folder = folder;
  std::vector<std::string>& words = read.process.command;
  for (const Cursor& word : at["command"].items()) words.push_back(word.text());
  for (const auto& [name, value] : at["env"].value().members()) {
    if (name == "KUBECONFIG") at["env"][name].ErrorAtKey("kstage sets KUBECONFIG itself");
    if (name.empty() || name.contains('='))
      at["env"][name].ErrorAtKey("this is no variable's name");
    read.process.environment.emplace(name, value.str());
  }
  if (words.empty() || words[0].empty()) {
    at["command"].ErrorAtKey("a command needs a program");
    return read;
  }
  if (!at["name"].present()) read.name = words[0];
  if (words[0].contains('/')) words[0] = (folder / words[0]).lexically_normal();
  return read;
}

std::string UserCommand::WhyMissing() const {
  const std::filesystem::path program = process.command[0];
  if (!program.has_parent_path())
    return FindProgram(program, EnvironmentVariable("PATH"))
               ? ""
               : fmt::format("{:?} is not on PATH", program.string());
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(program, ignored))
    return fmt::format("there is no file {}", program.string());
  return access(program.c_str(), X_OK) == 0 ? ""
                                            : fmt::format("{} is not executable", program.string());
}

}  // namespace kstage
