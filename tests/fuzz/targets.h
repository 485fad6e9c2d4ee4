#pragma once

#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kstage::fuzz {

// Gives any bytes to one parser, and uses what that accepts. A fault ends the process.
struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

std::span<const Target> DataTargets();
std::span<const Target> LanguageTargets();
std::span<const Target> ServerTargets();
std::span<const Target> WireTargets();
std::vector<Target> AllTargets();

// The inputs that a target starts from, past findings among them. Reads from the project's root.
std::vector<std::string> SeedsOf(const Target& target);

// Ends the process unless `property` holds.
void Require(bool property, std::source_location at = std::source_location::current());

}  // namespace kstage::fuzz
