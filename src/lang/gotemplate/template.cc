#include "lang/gotemplate/template.h"

#include <algorithm>

#include "lang/gotemplate/parser.h"
#include "lang/gotemplate/renderer.h"

namespace kstage::gotemplate {

Result<Template> Template::Compile(std::string_view source,
                                   std::span<const HostFunction> host_functions,
                                   CompileOptions options) {
  if (source.size() > kMaxSourceBytes) {
    return FailAt(0, "the template is longer than {} MiB", kMaxSourceBytes >> 20);
  }
  auto tree = std::make_shared<Tree>();
  tree->source = source;
  KSTAGE_ASSIGN(std::vector<Token> tokens, Tokenize(tree->source));
  KSTAGE_TRY(Parser(std::move(tokens), host_functions, options, *tree).Run());
  return Template(std::move(tree));
}

Result<std::string> Template::Render(const Value& dot, Host& host) const {
  return RenderTree(*tree_, dot, host);
}

const std::vector<FunctionUse>& Template::function_uses() const { return tree_->uses; }

bool Template::Calls(std::string_view function_name) const {
  return std::ranges::contains(tree_->uses, function_name, &FunctionUse::name);
}

}  // namespace kstage::gotemplate
