#include "engine/packs.h"

#include "cli/command.h"
#include "cli/output.h"

namespace kstage::cli {
namespace {

ExitCode ShowPacks(const Arguments& arguments) {
  if (arguments["name"].is_string()) {
    const Result<const Pack*> pack = FindPack(arguments.text("name"));
    return pack ? Print((*pack)->yaml) : PrintError(pack.error().message);
  }
  std::string text;
  for (const Pack& pack : Packs()) text += fmt::format("{:<16}{}\n", pack.name, pack.summary());
  return Print(text);
}

}  // namespace

Command PacksCommand() {
  return {.name = "packs",
          .summary = "List the built-in sets of Stages, or print one to edit",
          .example = "kstage packs fast > stages.yaml",
          .flags = {{"name", "name", Flag::Type::kText, "NAME", "The pack to print"}},
          .run = ShowPacks};
}

}  // namespace kstage::cli
