// The C++ API. It gets results through the C ABI, and uses the cxx bridge for the rest.

#include "mergeforest.hpp"

#include <algorithm>
#include <limits>

#include "mergeforest/src/ffi/bridge.rs.h"

namespace mergeforest {

struct Model::Parts {
  rust::Box<bridge::Handle> handle;
  std::vector<std::string> labels;
  std::vector<std::string> symbols;
  std::vector<std::string> outputs;
};

namespace {

// Runs a call over the bridge, so that each way it can fail is an Error.
template <typename Work>
auto checked(Work work) {
  try {
    return work();
  } catch (const rust::Error& error) {
    throw Error(static_cast<Status>(bridge::last_status()), error.what());
  }
}

rust::Str text(std::string_view view) {
  try {
    return {view.data(), view.size()};
  } catch (const std::invalid_argument&) {
    throw Error(Status::bad_argument, "a name, value or path is not UTF-8");
  }
}

template <typename Out, typename Items, typename Convert>
Out mapped(const Items& items, Convert convert) {
  Out out;
  out.reserve(items.size());
  for (const auto& item : items) out.push_back(convert(item));
  return out;
}

template <typename Out, typename Items>
Out copied(const Items& items) {
  return mapped<Out>(items, [](const auto& item) { return typename Out::value_type(item); });
}

using Strings = std::vector<std::string>;

rust::String owned(const std::string& string) {
  const rust::Str valid = text(string);
  return {valid.data(), valid.size()};
}

rust::Vec<rust::String> all_owned(const Strings& strings) {
  return mapped<rust::Vec<rust::String>>(strings, owned);
}

template <typename Items>
rust::Slice<const typename Items::value_type> slice(const Items& items) {
  return {items.data(), items.size()};
}

template <typename T>
std::shared_ptr<T> adopt(rust::Box<T> box) {
  return {box.into_raw(), [](T* raw) { rust::Box<T>::from_raw(raw); }};
}

}  // namespace

namespace bridge {

struct Access {
  template <typename Wrapper>
  static auto& inner(const Wrapper& wrapper) {
    if (!wrapper.inner_) throw Error(Status::bad_argument, "this object has been moved from");
    return *wrapper.inner_;
  }

  static Model model(rust::Box<Handle> handle) {
    auto names = copied<Strings>(labels(*handle));
    auto alphabet = copied<Strings>(symbols(*handle));
    auto replies = copied<Strings>(outputs(*handle));
    return Model(std::make_shared<const Model::Parts>(Model::Parts{
        std::move(handle), std::move(names), std::move(alphabet), std::move(replies)}));
  }
};

std::int32_t Watcher::report(double done) const noexcept {
  try {
    return static_cast<std::int32_t>(progress ? progress(done) : Control::go_on);
  } catch (...) {
    thrown = std::current_exception();
    return MERGEFOREST_CONTROL_CANCEL;
  }
}

rust::Vec<std::int32_t> Host::reds() const {
  return copied<rust::Vec<std::int32_t>>(merger.reds());
}

rust::Vec<std::int32_t> Host::blues() const {
  return copied<rust::Vec<std::int32_t>>(merger.blues());
}

rust::Vec<Edge> Host::edges(std::int32_t state) const {
  return mapped<rust::Vec<Edge>>(merger.edges(state), [](const Merger::Edge& edge) {
    return Edge{owned(edge.symbol), edge.target};
  });
}

}  // namespace bridge

namespace {

template <typename Wrapper>
auto& inner(const Wrapper& wrapper) {
  return bridge::Access::inner(wrapper);
}

const bridge::Handle& handle(const Model& model) { return *inner(model).handle; }

// The bridge and the C ABI have their own names for the same Rust objects.
const mergeforest_model* to_c(const Model& model) {
  return reinterpret_cast<const mergeforest_model*>(&handle(model));
}

const mergeforest_sample* to_c(const Sample& sample) {
  return reinterpret_cast<const mergeforest_sample*>(&inner(sample));
}

const mergeforest_cursor* to_c(const Cursor& cursor) {
  return reinterpret_cast<const mergeforest_cursor*>(&inner(cursor));
}

void check(mergeforest_status status) {
  if (status == MERGEFOREST_STATUS_OK) return;
  throw Error(static_cast<Status>(status), mergeforest_last_error());
}

// The result of a C call that writes one item.
template <typename T, typename Call, typename... Arguments>
T one(Call call, Arguments... arguments) {
  T item{};
  check(call(arguments..., &item));
  return item;
}

// The result of a C call that writes `count` items.
template <typename T, typename Call, typename... Arguments>
std::vector<T> many(std::size_t count, Call call, Arguments... arguments) {
  std::vector<T> items(count);
  check(call(arguments..., items.data(), count));
  return items;
}

// C strings end at a zero byte, so one inside a name would silently cut it short.
const char* c_string(const std::string& string) {
  if (string.find('\0') == std::string::npos) return string.c_str();
  throw Error(Status::bad_argument, "a name or a value has a zero byte");
}

double or_nan(std::optional<double> time) {
  return time.value_or(std::numeric_limits<double>::quiet_NaN());
}

// An event as C takes it, which points into the original and into `values`.
mergeforest_event to_c(const Event& event, std::vector<mergeforest_value>& values) {
  for (const auto& [name, text] : event.values) values.push_back({c_string(name), c_string(text)});
  return {c_string(event.symbol), or_nan(event.time), values.data(), values.size()};
}

mergeforest_info info(const Model& model) {
  return one<mergeforest_info>(mergeforest_model_info, to_c(model));
}

// Learns under a watcher. The callback's own exception outranks whatever came of it.
template <typename Learner>
Model watched(const Progress& progress, Learner learner) {
  const bridge::Watcher watcher{progress, nullptr};
  try {
    auto learned = checked([&] { return learner(watcher); });
    if (!watcher.thrown) return bridge::Access::model(std::move(learned));
  } catch (const Error&) {
    if (!watcher.thrown) throw;
  }
  std::rethrow_exception(watcher.thrown);
}

}  // namespace

inline namespace MERGEFOREST_ABI {

Settings::Settings() : inner_(adopt(bridge::new_settings())) {}

Settings::Settings(std::initializer_list<std::pair<std::string_view, std::string_view>> values)
    : Settings() {
  for (const auto& [key, value] : values) set(key, value);
}

Settings::Settings(const Settings& other) : inner_(adopt(bridge::copy_settings(inner(other)))) {}

Settings& Settings::operator=(Settings other) noexcept {
  inner_.swap(other.inner_);
  return *this;
}

Settings& Settings::set(std::string_view key, std::string_view value) {
  checked([&] { bridge::set(inner(*this), text(key), text(value)); });
  return *this;
}

Strings Settings::read_ini(const std::filesystem::path& path) {
  return copied<Strings>(
      checked([&] { return bridge::read_ini(inner(*this), text(path.u8string())); }));
}

Sample::Sample() : inner_(adopt(bridge::new_sample())) {}

Sample::Sample(const Sample& other) : inner_(adopt(bridge::copy_sample(inner(other)))) {}

Sample& Sample::operator=(Sample other) noexcept {
  inner_.swap(other.inner_);
  return *this;
}

Sample Sample::read(const std::filesystem::path& path, const Settings& settings) {
  Sample sample;
  sample.inner_ =
      adopt(checked([&] { return bridge::read(text(path.u8string()), inner(settings)); }));
  return sample;
}

Sample Sample::read_for(const std::filesystem::path& path, const Model& model) {
  Sample sample;
  sample.inner_ =
      adopt(checked([&] { return bridge::read_for(text(path.u8string()), handle(model)); }));
  return sample;
}

void Sample::add(std::optional<std::string_view> label, const Strings& symbols) {
  const auto names = mapped<std::vector<rust::Str>>(symbols, text);
  checked([&] { bridge::add(inner(*this), text(label.value_or("")), slice(names)); });
}

void Sample::add_events(std::optional<std::string_view> label, const std::vector<Event>& events) {
  std::vector<std::vector<mergeforest_value>> values(events.size());
  std::vector<mergeforest_event> all;
  for (const auto& event : events) all.push_back(to_c(event, values[all.size()]));
  const std::string name(label.value_or(""));
  check(mergeforest_sample_add_events(const_cast<mergeforest_sample*>(to_c(*this)), c_string(name),
                                      all.data(), all.size()));
}

void Sample::add_steps(const Strings& inputs, const Strings& outputs) {
  const auto asked = mapped<std::vector<rust::Str>>(inputs, text);
  const auto answered = mapped<std::vector<rust::Str>>(outputs, text);
  checked([&] { bridge::add_steps(inner(*this), slice(asked), slice(answered)); });
}

Strings Sample::outputs_at(std::size_t index) const {
  return copied<Strings>(checked([&] { return bridge::trace_outputs(inner(*this), index); }));
}

std::size_t Sample::size() const { return mergeforest_sample_size(to_c(*this)); }

Trace Sample::at(std::size_t index) const {
  const auto found = checked([&] { return bridge::trace(inner(*this), index); });
  Trace trace{std::nullopt, copied<Strings>(found.symbols)};
  if (!found.label.empty()) trace.label = std::string(found.label);
  return trace;
}

Model Model::load(const std::filesystem::path& path) {
  return bridge::Access::model(checked([&] { return bridge::load(text(path.u8string())); }));
}

void Model::save(const std::filesystem::path& path) const {
  checked([&] { bridge::save(handle(*this), text(path.u8string())); });
}

void Model::save_dot(const std::filesystem::path& path) const {
  checked([&] { bridge::save_dot(handle(*this), text(path.u8string())); });
}

std::vector<Prediction> Model::predict(const Sample& sample) const {
  const auto votes = many<mergeforest_prediction>(sample.size(), mergeforest_model_predict,
                                                  to_c(*this), to_c(sample));
  return mapped<std::vector<Prediction>>(votes, [&](const mergeforest_prediction& vote) {
    return Prediction{labels()[vote.label], vote.probability};
  });
}

std::vector<std::vector<double>> Model::probabilities(const Sample& sample) const {
  const std::size_t width = labels().size();
  const auto all = many<double>(sample.size() * width, mergeforest_model_probabilities, to_c(*this),
                                to_c(sample));
  std::vector<std::vector<double>> rows;
  for (std::size_t start = 0; start < all.size(); start += width) {
    rows.emplace_back(all.data() + start, all.data() + start + width);
  }
  return rows;
}

Strings Model::predict_member(std::size_t member, const Sample& sample) const {
  const auto answers = many<std::uint32_t>(sample.size(), mergeforest_member_predict, to_c(*this),
                                           member, to_c(sample));
  return mapped<Strings>(answers, [&](std::uint32_t label) { return labels()[label]; });
}

std::vector<Score> Model::score(const Sample& sample) const {
  return many<Score>(sample.size(), mergeforest_model_score, to_c(*this), to_c(sample));
}

std::vector<double> Model::p_values(const Sample& sample) const {
  return many<double>(sample.size(), mergeforest_model_p_values, to_c(*this), to_c(sample));
}

Metrics Model::evaluate(const Sample& sample) const {
  return one<Metrics>(mergeforest_model_evaluate, to_c(*this), to_c(sample));
}

std::vector<std::vector<Reply>> Model::replies(const Sample& sample) const {
  std::vector<std::size_t> lengths(sample.size());
  std::size_t steps = 0;
  for (std::size_t trace = 0; trace < lengths.size(); ++trace) {
    steps += lengths[trace] = mergeforest_sample_length(to_c(sample), trace);
  }
  const auto all =
      many<mergeforest_reply>(steps, mergeforest_model_replies, to_c(*this), to_c(sample));
  auto next = all.begin();
  return mapped<std::vector<std::vector<Reply>>>(lengths, [&](std::size_t length) {
    std::vector<Reply> trace;
    for (; trace.size() < length; ++next) {
      trace.push_back({outputs()[next->output], next->probability});
    }
    return trace;
  });
}

Conformance Model::conformance(const Sample& sample) const {
  return one<Conformance>(mergeforest_model_conformance, to_c(*this), to_c(sample));
}

const Strings& Model::outputs() const { return inner(*this).outputs; }

Strings Model::member_outputs(std::size_t index) const {
  const auto about = one<mergeforest_member>(mergeforest_member_info, to_c(*this), index);
  if (outputs().empty()) return {};
  const auto numbers =
      many<std::uint32_t>(about.transitions, mergeforest_member_outputs, to_c(*this), index);
  return mapped<Strings>(numbers, [&](std::uint32_t output) { return outputs()[output]; });
}

Member Model::member(std::size_t index) const {
  const auto name = [&](std::uint32_t label) {
    return label == MERGEFOREST_NO_LABEL ? std::nullopt : std::optional(labels()[label]);
  };
  const auto spell = [&](const mergeforest_transition& step) {
    return Member::Transition{step.source, symbols()[step.symbol], step.target, step.count};
  };
  const auto about = one<mergeforest_member>(mergeforest_member_info, to_c(*this), index);
  const auto states =
      many<std::uint32_t>(about.states, mergeforest_member_labels, to_c(*this), index);
  const auto steps = many<mergeforest_transition>(about.transitions, mergeforest_member_transitions,
                                                  to_c(*this), index);
  return {about.weight, mapped<decltype(Member::labels)>(states, name),
          mapped<decltype(Member::transitions)>(steps, spell)};
}

std::size_t Model::size() const { return info(*this).members; }

std::size_t Model::representative() const { return info(*this).representative; }

bool Model::is_probabilistic() const { return info(*this).probabilistic; }

const Strings& Model::labels() const { return inner(*this).labels; }

const std::string& Model::rejecting_label() const {
  return labels()[info(*this).rejecting_label];
}

const Strings& Model::symbols() const { return inner(*this).symbols; }

std::string Model::summary() const { return mergeforest_model_summary(to_c(*this)); }

Strings Model::notes() const {
  Strings all;
  while (const char* note = mergeforest_model_note(to_c(*this), all.size())) all.emplace_back(note);
  return all;
}

Cursor::Cursor(Model model)
    : model_(std::move(model)), inner_(adopt(bridge::new_cursor(handle(model_)))) {}

Cursor::Cursor(const Cursor& other)
    : model_(other.model_), inner_(adopt(bridge::copy_cursor(inner(other)))) {}

Cursor& Cursor::operator=(Cursor other) noexcept {
  std::swap(model_, other.model_);
  inner_.swap(other.inner_);
  return *this;
}

Cursor& Cursor::push(std::string_view symbol) {
  checked([&] { bridge::push(inner(*this), text(symbol)); });
  return *this;
}

Cursor& Cursor::push_event(const Event& event) {
  std::vector<mergeforest_value> values;
  const auto own = to_c(event, values);
  check(mergeforest_cursor_push_event(const_cast<mergeforest_cursor*>(to_c(*this)), &own));
  return *this;
}

Score Cursor::running_score(std::optional<double> now) const {
  return one<Score>(mergeforest_cursor_running_score, to_c(*this), or_nan(now));
}

double Cursor::running_p_value(std::optional<double> now) const {
  return one<double>(mergeforest_cursor_running_p_value, to_c(*this), or_nan(now));
}

std::string Cursor::running_reason(std::optional<double> now) const {
  // The C call keeps its text in the cursor, which other threads may be reading.
  const Cursor copy(*this);
  return one<const char*>(mergeforest_cursor_running_reason,
                          const_cast<mergeforest_cursor*>(to_c(copy)), or_nan(now));
}

Remaining Cursor::remaining() const {
  return one<Remaining>(mergeforest_cursor_remaining, to_c(*this));
}

Prediction Cursor::predict() const {
  const auto vote = one<mergeforest_prediction>(mergeforest_cursor_predict, to_c(*this));
  return {model_.labels()[vote.label], vote.probability};
}

std::vector<double> Cursor::probabilities() const {
  return many<double>(model_.labels().size(), mergeforest_cursor_probabilities, to_c(*this));
}

std::string Cursor::reason() const {
  return std::string(checked([&] { return bridge::reason(inner(*this)); }));
}

double Cursor::log_probability(std::optional<std::string_view> symbol) const {
  std::vector<rust::Str> name;
  if (symbol) name.push_back(text(*symbol));
  return checked([&] { return bridge::log_probability(inner(*this), slice(name)); });
}

std::vector<Next> Cursor::next(std::size_t count) const {
  const auto events = many<mergeforest_next>(std::min(count, model_.symbols().size() + 1),
                                             mergeforest_cursor_next, to_c(*this));
  return mapped<std::vector<Next>>(events, [&](const mergeforest_next& event) {
    if (event.symbol == MERGEFOREST_END) return Next{std::nullopt, event.probability};
    return Next{model_.symbols()[event.symbol], event.probability};
  });
}

Score Cursor::score() const {
  return one<Score>(mergeforest_cursor_score, to_c(*this));
}

double Cursor::p_value() const { return one<double>(mergeforest_cursor_p_value, to_c(*this)); }

Model learn(const Sample& sample, const Settings& settings, const Progress& progress) {
  return watched(progress, [&](const bridge::Watcher& watcher) {
    return bridge::learn(inner(sample), inner(settings), watcher);
  });
}

Model learn(Merger& merger, const Sample& sample, const Settings& settings,
            const Progress& progress) {
  return watched(progress, [&](const bridge::Watcher& watcher) {
    return bridge::learn_in(bridge::Host{merger}, inner(sample), inner(settings), watcher);
  });
}

Model probe(System& system, const Strings& inputs, const Probing& probing,
            const Settings& settings) {
  const auto names = mapped<std::vector<rust::Str>>(inputs, text);
  return bridge::Access::model(checked([&] {
    return bridge::probe(bridge::Tested{system}, slice(names), probing.extra_states, probing.budget,
                         probing.reset_cost, text(probing.log), inner(settings));
  }));
}

Strings FlexFringeCommand::strategies() { return copied<Strings>(bridge::strategies()); }

FlexFringeCommand::FlexFringeCommand(const Strings& arguments) {
  const auto words = all_owned(arguments);
  inner_ = adopt(checked([&] { return bridge::parse_command(slice(words)); }));
}

std::optional<std::string> FlexFringeCommand::host_heuristic() const {
  const auto names = bridge::host_heuristic(inner(*this));
  return names.empty() ? std::nullopt : std::optional(std::string(names.front()));
}

Strings FlexFringeCommand::run() const {
  return copied<Strings>(checked([&] { return bridge::run(inner(*this)); }));
}

Strings FlexFringeCommand::run(Merger& merger, const Contents& contents) const {
  const bridge::Contents read{contents.traces, all_owned(contents.alphabet),
                              all_owned(contents.labels), contents.probabilistic};
  return copied<Strings>(
      checked([&] { return bridge::run_hosted(inner(*this), bridge::Host{merger}, read); }));
}

}  // namespace MERGEFOREST_ABI
}  // namespace mergeforest
