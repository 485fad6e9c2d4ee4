#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/client/session.h"
#include "lang/gotemplate/template.h"
#include "value/document.h"

namespace kstage {

struct ScaleRequest {
  std::string resource;  // The name of a KwokctlResource.
  std::string name;      // Of the group; the members' names start with it.
  std::string ns;
  int64_t replicas = 1;
  int64_t serial_length = 6;
  std::vector<std::string> parameter_edits;  // jq programs.
};

// Makes and removes numbered objects from a KwokctlResource, until their group has the right size.
class Scaler {
 public:
  // The last KwokctlResource of that name among the documents, or else the built-in one.
  static Result<Scaler> Prepare(ScaleRequest request, std::span<const Document> documents);

  Result<Value> Member(int64_t index) const;

  // It fails if any object did, after trying them all.
  Result<> Run(Session& session) const;

 private:
  Scaler(ScaleRequest request, gotemplate::Template form, Value parameters)
      : request_(std::move(request)),
        template_(std::move(form)),
        parameters_(std::move(parameters)) {}

  std::string NameOf(int64_t index) const;

  ScaleRequest request_;
  gotemplate::Template template_;
  Value parameters_;
};

}  // namespace kstage
