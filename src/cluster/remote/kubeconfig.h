#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "value/value.h"

namespace kstage {

// A cluster, a user or a context of a kubeconfig.
struct KubeconfigEntry {
  std::string file;
  std::string description;  // For messages: `user "me" of /home/me/.kube/config`.
  Value fields;

  std::string Text(std::string_view field) const { return std::string(fields[field].str()); }
  // A path, which is relative to the entry's file, made absolute; empty if it is.
  std::string Resolve(std::string_view path) const;
  // The file that `field` names; empty if it names none or "<field>-data" takes its place.
  std::string FileOf(const std::string& field) const;
  // The decoded "<field>-data", or the contents of FileOf(field); empty if neither is given.
  Result<std::string> ContentsOf(const std::string& field) const;
};

// Several kubeconfig files as one: the first file to define a name, or the current context, wins.
struct Kubeconfig {
  using Entries = std::map<std::string, KubeconfigEntry>;

  static Result<Kubeconfig> Read(const std::vector<std::string>& files);

  std::string current_context;
  Entries clusters;
  Entries users;
  Entries contexts;
};

}  // namespace kstage
