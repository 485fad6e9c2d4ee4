#include "world/world.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <stdexcept>

#include "base/log.h"
#include "engine/document_loader.h"
#include "patch/patch.h"

namespace kstage::testing {
namespace {

Value Manifest(const KindRef& kind, const std::string& name, const Value& base,
               std::string_view more) {
  const Value named = base.With("apiVersion", kind.api_version)
                          .With("kind", kind.kind)
                          .WithPath({"metadata", "name"}, name);
  return Must(ApplyPatch(PatchType::kMerge, named, Yaml(more), nullptr));
}

ObjectKey KeyOf(std::string_view name) {
  const size_t slash = name.find('/');
  return {slash == std::string_view::npos ? "" : name.substr(0, slash), name.substr(slash + 1)};
}

Configuration Configure(const EngineSetup& setup, Diagnostics& diagnostics) {
  std::vector<Document> documents = LoadDocuments(setup.paths, diagnostics);
  documents.append_range(Document::Parse("test.yaml", setup.text, diagnostics));
  return kstage::Configure({.documents = documents,
                            .packs = setup.packs,
                            .controllers = setup.controllers,
                            .flags = Yaml(setup.options)},
                           diagnostics);
}

std::string Rendered(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += diagnostic.Render();
  return text;
}

}  // namespace

Value Node(const std::string& name, std::string_view more) {
  return Manifest(kNode, name, {}, more);
}

Value Pod(const std::string& name, const std::string& node, std::string_view more) {
  Value pod = Yaml("spec: {containers: [{name: app, image: app}]}");
  if (!node.empty()) pod = pod.WithPath({"spec", "nodeName"}, node);
  return Manifest(kPod, name, pod, more);
}

Value ConfigMap(const std::string& name, std::string_view more) {
  return Manifest(kConfigMap, name, {}, more);
}

std::string StageText(const std::string& name, const std::string& kind, std::string_view spec) {
  const Value stage = Manifest({"kwok.x-k8s.io/v1alpha1", "Stage"}, name, {}, "{}");
  return "---\n" + ToYaml(stage.With("spec", Yaml(spec).WithPath({"resourceRef", "kind"}, kind)));
}

std::string Diagnose(const std::string& text) {
  Diagnostics diagnostics;
  Configure({.text = text, .packs = {"fast"}}, diagnostics);
  return Rendered(diagnostics);
}

World::World() {
  SetLogSink([this](LogLevel level, std::string_view line) {
    if (level >= LogLevel::kWarning) log_ += std::string(line) + "\n";
  });
}

World::~World() {
  SetLogSink(nullptr);
  if (::testing::Test::HasFailure()) fmt::print(stderr, "The engine logged:\n{}", log_);
}

Configuration World::Configured(const EngineSetup& setup) {
  Diagnostics diagnostics;
  Configuration configuration = Configure(setup, diagnostics);
  if (HasErrors(diagnostics)) throw std::runtime_error(Rendered(diagnostics));
  return configuration;
}

void World::Start(const EngineSetup& setup) { Launch(Configured(setup), *this); }

void World::ApplyFile(const std::string& path) {
  Diagnostics diagnostics;
  for (const Document& document : LoadDocuments({&path, 1}, diagnostics)) Apply(document.value());
  if (!diagnostics.empty()) throw std::runtime_error(Rendered(diagnostics));
}

void World::InstallCrds(const std::vector<Value>& crds) {
  for (const Value& crd : crds) {
    const Value& spec = crd["spec"];
    const KindRef kind{
        fmt::format("{}/{}", spec["group"].str(), spec["versions"].at(0)["name"].str()),
        std::string(spec["names"]["kind"].str())};
    Apply(crd.Without("status"));
    if (!Eventually([&] { return user().List(kind).has_value(); })) {
      throw std::runtime_error(kind.ToString() + " is not served");
    }
  }
}

Value World::Get(const KindRef& kind, std::string_view name) {
  return Must(user().Get(kind, KeyOf(name)));
}

void World::Patch(const KindRef& kind, std::string_view name, std::string_view yaml,
                  const std::string& subresource) {
  Must(user().Patch(kind, KeyOf(name), Yaml(yaml), PatchType::kMerge, subresource));
}

void World::Delete(const KindRef& kind, std::string_view name) {
  Must(user().Delete(kind, KeyOf(name)));
}

bool World::Eventually(const std::function<bool()>& condition) {
  const Time deadline = executor().Now() + kPatience;
  while (!condition()) {
    if (executor().Now() > deadline) return false;
    executor().RunFor(100ms);
  }
  return true;
}

bool World::ReachesPhase(const KindRef& kind, std::string_view name, std::string_view phase) {
  return Eventually([&] { return Get(kind, name)["status"]["phase"].str() == phase; });
}

int World::Firings(std::string_view stage) const {
  return static_cast<int>(std::ranges::count(fired_, stage, &Fired::stage));
}

int World::Logged(std::string_view text) const {
  int count = 0;
  for (const std::string_view line : absl::StrSplit(log_, '\n'))
    count += line.contains(text) ? 1 : 0;
  return count;
}

double World::Metric(const std::string& series) {
  const std::string text = engine().metrics().Render();
  const size_t at = text.find("\n" + series + " ");
  return at == std::string::npos ? 0 : std::stod(text.substr(at + series.size() + 2));
}

void World::OnFiring(const stage::Firing& firing) {
  fired_.push_back({firing.stage.name, std::string(ObjectView(firing.target).name()),
                    executor().Now() - start_});
}

Faults Lagging() {
  return {.lag = {.request = {10ms, 200ms}, .reply = {10ms, 200ms}, .watch = {10ms, 200ms}}};
}

EmbeddedWorld::EmbeddedWorld(Faults faults, uint64_t seed)
    : faults_(std::move(faults)),
      simulation_(seed),
      user_connection_(simulation_.cluster().Connect()),
      user_(simulation_.executor(), *user_connection_) {
  start_ = simulation_.executor().Now();
  faults_.on_call = [this](const ApiCall& call) {
    if (call.is_write()) writes_.push_back(*call.request);
    return refuse ? refuse(call) : std::nullopt;
  };
}

std::vector<Request> EmbeddedWorld::Writes(std::string_view kind) const {
  std::vector<Request> writes = writes_;
  std::erase_if(writes, [&](const Request& write) { return write.resource->kind != kind; });
  return writes;
}

void EmbeddedWorld::Launch(Configuration configuration, stage::Observer& observer) {
  simulation_.Start(std::move(configuration), &observer, faults_);
}

RealWorld::RealWorld(ControlPlaneOptions options)
    : real_(std::move(options)), user_(real_.executor(), real_.cluster()) {
  start_ = real_.executor().Now();
}

void RealWorld::CreateAll(const KindRef& kind, const std::vector<Value>& objects) {
  const ResourcePtr resource = Must(user_.Resolve(kind));
  std::vector<ApiResult<Value>> replies;
  const Lifetime lifetime;
  for (size_t sent = 1; sent <= objects.size(); ++sent) {
    real_.cluster().Send(
        {.verb = Request::Verb::kCreate,
         .resource = resource,
         .ns = resource->namespaced ? "default" : "",
         .body = objects[sent - 1]},
        lifetime.Guard([&](ApiResult<Value> reply) { replies.push_back(std::move(reply)); }));
    const size_t allowed = sent == objects.size() ? 0 : 32;
    if (!real_.Eventually([&] { return sent - replies.size() <= allowed; }))
      throw std::runtime_error("no answer came in time");
  }
  for (ApiResult<Value>& reply : replies) Must(std::move(reply));
}

void RealWorld::Launch(Configuration configuration, stage::Observer& observer) {
  engine_.reset();
  configuration.runtime.poll_interval = 200ms;
  engine_ = std::make_unique<Engine>(real_.executor(), real_.cluster(), std::move(configuration),
                                     &observer);
}

World& OnBothClusters::world() {
  if (!world_ && GetParam() == "real") world_ = std::make_unique<RealWorld>();
  if (!world_) world_ = std::make_unique<EmbeddedWorld>();
  return *world_;
}

}  // namespace kstage::testing
