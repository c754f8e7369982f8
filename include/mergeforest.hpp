// mergeforest for C++17: ensembles of automata, learned from traces. MIT OR Apache-2.0.
//
// Every failure is a mergeforest::Error. Text and paths are UTF-8. As with standard containers,
// any number of threads may use const members at once. Copies of a Model share it. Using an
// object that has been moved from is an Error.

#ifndef MERGEFOREST_HPP
#define MERGEFOREST_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mergeforest.h"

// libstdc++'s debug mode changes the layout of containers. A program and a library that disagree
// on it then fail to link, where they would otherwise corrupt memory.
#ifdef _GLIBCXX_DEBUG
#define MERGEFOREST_ABI debug_containers
#else
#define MERGEFOREST_ABI v1
#endif

namespace mergeforest {

namespace bridge {
struct Settings;
struct Sample;
struct Handle;
struct Cursor;
struct Command;
struct Access;
}  // namespace bridge

inline namespace MERGEFOREST_ABI {

// The release of the library, as MAJOR.MINOR.PATCH.
inline std::string_view version() { return mergeforest_version(); }

// The kind of an Error. mergeforest.h describes each.
enum class Status {
  bad_argument = MERGEFOREST_STATUS_BAD_ARGUMENT,
  io_error = MERGEFOREST_STATUS_IO_ERROR,
  bad_line = MERGEFOREST_STATUS_BAD_LINE,
  bad_model = MERGEFOREST_STATUS_BAD_MODEL,
  bad_setting = MERGEFOREST_STATUS_BAD_SETTING,
  unsupported = MERGEFOREST_STATUS_UNSUPPORTED,
  bad_data = MERGEFOREST_STATUS_BAD_DATA,
  host_error = MERGEFOREST_STATUS_HOST_ERROR,
  cancelled = MERGEFOREST_STATUS_CANCELLED,
  internal_error = MERGEFOREST_STATUS_INTERNAL_ERROR,
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : runtime_error(message), status_(status) {}
  Status status() const noexcept { return status_; }

 private:
  Status status_;
};

// What a run is told. The keys are those of the ini files and the command line.
class Settings {
 public:
  Settings();
  Settings(std::initializer_list<std::pair<std::string_view, std::string_view>> values);
  Settings(const Settings& other);
  Settings(Settings&&) noexcept = default;
  Settings& operator=(Settings other) noexcept;

  // An unknown key is an error.
  Settings& set(std::string_view key, std::string_view value);
  // Sets all the file's keys or none, and returns warnings about the lines that were ignored.
  std::vector<std::string> read_ini(const std::filesystem::path& path);

 private:
  friend bridge::Access;
  std::shared_ptr<bridge::Settings> inner_;
};

struct Trace {
  std::optional<std::string> label;
  std::vector<std::string> symbols;
};

class Model;

// An event with its time and values.
struct Event {
  std::string symbol;
  std::optional<double> time;  // In seconds since 1970.
  // The name of each column, and its number or category as text.
  std::vector<std::pair<std::string, std::string>> values;
};

// A list of traces.
class Sample {
 public:
  Sample();
  Sample(const Sample& other);
  Sample(Sample&&) noexcept = default;
  Sample& operator=(Sample other) noexcept;

  // Reads training traces, in any format that the command line takes.
  static Sample read(const std::filesystem::path& path, const Settings& settings = {});
  // Reads traces to predict, with the columns and windows that `model` was trained on.
  static Sample read_for(const std::filesystem::path& path, const Model& model);

  // Adds a trace just as it is: settings for reading do not apply.
  void add(std::optional<std::string_view> label, const std::vector<std::string>& symbols);
  // The same with times and values. Either all events of a sample have times, or none has.
  void add_events(std::optional<std::string_view> label, const std::vector<Event>& events);
  // Adds a trace for a Mealy machine. Either all traces of a sample have outputs, or none has.
  void add_steps(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);
  std::size_t size() const;
  Trace at(std::size_t index) const;
  // The output of each symbol of a trace. Empty in a sample without outputs.
  std::vector<std::string> outputs_at(std::size_t index) const;

 private:
  friend bridge::Access;
  std::shared_ptr<bridge::Sample> inner_;
};

struct Prediction {
  std::string label;
  double probability;
};

// The likeliest output for an input.
struct Reply {
  std::string output;
  double probability;
};

using Conformance = mergeforest_conformance;
using Score = mergeforest_score;
using Remaining = mergeforest_remaining;
using Metrics = mergeforest_metrics;

// One automaton of a model. State 0 is the start state.
struct Member {
  struct Transition {
    std::size_t source;
    std::string symbol;
    std::size_t target;
    std::uint64_t count;  // How often the training traces took it.
  };

  double weight;
  std::vector<std::optional<std::string>> labels;  // One for each state.
  std::vector<Transition> transitions;
};

// An ensemble of automata, or a single one. It never changes.
class Model {
 public:
  // Loads a model of mergeforest or of FlexFringe.
  static Model load(const std::filesystem::path& path);
  // An earlier file is replaced only once the new one is complete.
  void save(const std::filesystem::path& path) const;
  // Draws the representative for Graphviz.
  void save_dot(const std::filesystem::path& path) const;

  // The vote on each trace.
  std::vector<Prediction> predict(const Sample& sample) const;
  // For each trace, the probability of each of labels().
  std::vector<std::vector<double>> probabilities(const Sample& sample) const;
  // The label that one member gives each trace.
  std::vector<std::string> predict_member(std::size_t member, const Sample& sample) const;
  // How usual each trace is. The model must be probabilistic.
  std::vector<Score> score(const Sample& sample) const;
  // For each trace, the share of normal traces that score as high.
  std::vector<double> p_values(const Sample& sample) const;
  Metrics evaluate(const Sample& sample) const;

  // These need Mealy machines, which are learned from a sample with outputs.

  // For each trace, the reply to each of its symbols. The sample need have no outputs.
  std::vector<std::vector<Reply>> replies(const Sample& sample) const;
  // How many of the sample's outputs those are.
  Conformance conformance(const Sample& sample) const;

  // The names of the outputs, and the output of each of member(index).transitions. Both are empty
  // in any other model.
  const std::vector<std::string>& outputs() const;
  std::vector<std::string> member_outputs(std::size_t index) const;

  // The number of members.
  std::size_t size() const;
  Member member(std::size_t index) const;
  // The position of the member that FlexFringe sees and the dot file draws.
  std::size_t representative() const;
  bool is_probabilistic() const;
  const std::vector<std::string>& labels() const;
  // The label of a trace that leaves an automaton, and of a tied vote.
  const std::string& rejecting_label() const;
  const std::vector<std::string>& symbols() const;
  // What was learned and the accuracy to expect, in lines of plain words. Empty after load().
  std::string summary() const;
  // What the user should know of how it was learned.
  std::vector<std::string> notes() const;

 private:
  friend bridge::Access;
  struct Parts;
  explicit Model(std::shared_ptr<const Parts> parts) : inner_(std::move(parts)) {}
  std::shared_ptr<const Parts> inner_;
};

// An event that may come next.
struct Next {
  std::optional<std::string> symbol;  // None for the end of the trace.
  double probability;
};

// One trace, followed an event at a time. Copy it to try several continuations.
class Cursor {
 public:
  // At the empty trace.
  explicit Cursor(Model model);
  Cursor(const Cursor& other);
  Cursor(Cursor&&) noexcept = default;
  Cursor& operator=(Cursor other) noexcept;

  // Adds an event. The model need not know it.
  Cursor& push(std::string_view symbol);
  Cursor& push_event(const Event& event);

  // The vote, and the probability of each of the model's labels(), if the trace ends here.
  Prediction predict() const;
  std::vector<double> probabilities() const;
  // In words, why it then gets its score, or from a model without scores its label.
  std::string reason() const;

  // The rest need a probabilistic model.

  // Of `symbol` coming next, or without one of the trace ending here.
  double log_probability(std::optional<std::string_view> symbol) const;
  // Up to `count` next events, the likeliest first. The probabilities of all sum to 1.
  std::vector<Next> next(std::size_t count) const;
  // How usual the trace is if it ends here.
  Score score() const;
  double p_value() const;
  // The same if it may still be running at `now`, or without that at the time of its last event.
  Score running_score(std::optional<double> now = {}) const;
  double running_p_value(std::optional<double> now = {}) const;
  std::string running_reason(std::optional<double> now = {}) const;
  // The seconds to its final event. The model and the events must have times.
  Remaining remaining() const;

 private:
  friend bridge::Access;
  Model model_;
  std::shared_ptr<bridge::Cursor> inner_;
};

enum class Control {
  go_on = MERGEFOREST_CONTROL_CONTINUE,
  finish = MERGEFOREST_CONTROL_FINISH,  // Stop as soon as there is a model: the best so far.
  cancel = MERGEFOREST_CONTROL_CANCEL,  // Stop now, with Status::cancelled.
};

// Is told the share of the work that is done, from 0 to 1 and never falling. It may be called
// often and from any thread, but never twice at once. If it throws, learning stops and learn()
// throws the same exception.
using Progress = std::function<Control(double done)>;

Model learn(const Sample& sample, const Settings& settings = {}, const Progress& progress = {});

// A system that answers each input with an output.
class System {
 public:
  virtual ~System() = default;
  // Puts it into its start state, before each test.
  virtual void reset() = 0;
  virtual std::string step(const std::string& input) = 0;
};

struct Probing {
  // Go on until the tests are complete for up to this many more states than the model has.
  std::size_t extra_states = 1;
  std::uint64_t budget = 0;  // Stop when the inputs and resets reach this number; 0 for no limit.
  double reset_cost = 1;     // A reset costs as much as this many inputs.
  std::string log;           // A file that gets each test, and that a later call goes on from.
};

// Learns a Mealy machine by testing `system`, on the calling thread. The model's summary says what
// is then known. An exception in the system becomes Status::host_error.
Model probe(System& system, const std::vector<std::string>& inputs, const Probing& probing = {},
            const Settings& settings = {});

// Your own red-blue state merger, for random_walk, bmte and bmte_pruned to drive.
//
// States keep their ids throughout, and the order of the lists must depend only on the merges and
// promotions in force. A method that throws must leave the automaton as it was.
class Merger {
 public:
  using State = std::int32_t;

  struct Edge {
    std::string symbol;
    State target;
  };

  virtual ~Merger() = default;

  // The red states, start state first.
  virtual std::vector<State> reds() = 0;
  // The blue states on offer. Without any, the automaton is finished.
  virtual std::vector<State> blues() = 0;
  // The transitions out of a state.
  virtual std::vector<Edge> edges(State state) = 0;
  // Whether `blue` may be merged into `red`. Promoting it is always allowed.
  virtual bool allows(State red, State blue) = 0;
  virtual void merge(State red, State blue) = 0;
  virtual void promote(State blue) = 0;
  // Takes back the last merge or promotion.
  virtual void undo() = 0;
};

// Learns by driving `merger`, on the calling thread. It must hold the prefix tree of `sample`,
// from which the members' labels and counts come. An exception in the merger becomes
// Status::host_error. However the call ends, every merge and promotion is undone.
Model learn(Merger& merger, const Sample& sample, const Settings& settings,
            const Progress& progress = {});

// A FlexFringe command line that names one of our strategies. The adapter is built on this.
class FlexFringeCommand {
 public:
  // What FlexFringe has read into its merger.
  struct Contents {
    std::size_t traces;
    std::vector<std::string> alphabet;
    std::vector<std::string> labels;
    bool probabilistic;  // Whether its heuristic models how often traces occur.
  };

  // The values of heuristic-name that FlexFringe does not have itself.
  static std::vector<std::string> strategies();

  // Reads the arguments after the program's name, and the ini file that they name.
  explicit FlexFringeCommand(const std::vector<std::string>& arguments);

  // Set if only FlexFringe's merger can honour the settings, under this heuristic.
  std::optional<std::string> host_heuristic() const;

  // Each writes the command's files, and returns lines for the user.
  std::vector<std::string> run() const;
  std::vector<std::string> run(Merger& merger, const Contents& contents) const;

 private:
  friend bridge::Access;
  std::shared_ptr<bridge::Command> inner_;
};

}  // namespace MERGEFOREST_ABI
}  // namespace mergeforest

#endif  // MERGEFOREST_HPP
