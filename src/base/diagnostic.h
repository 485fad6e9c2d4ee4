#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kstage {

// A place in a user's file. Lines and columns count from 1; line 0 means the file as a whole.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;
  std::string line_text;

  static Location AtOffset(std::string file, std::string_view text, size_t offset);

  // "file:line:column", or "file".
  std::string ToString() const;
};

// A problem in a user's input: where, what, and what to do.
struct Diagnostic {
  enum class Severity { kWarning, kError };

  Severity severity = Severity::kError;
  Location location;
  std::string message;
  std::string hint;

  // As a compiler prints it: the message, the line, and the hint under a caret. Ends in a newline.
  std::string Render() const;
  // The same without the excerpt, on one line.
  std::string Summary() const;
};

using Diagnostics = std::vector<Diagnostic>;

// A flood is cut short, with errors kept before warnings. The last one then counts the rest.
Diagnostics Readable(const Diagnostics& diagnostics);

bool HasErrors(const Diagnostics& diagnostics);

}  // namespace kstage
