// A program with a state merger of its own, which mergeforest's ensembles drive.

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "common.hpp"

namespace mf = mergeforest;

// The plainest merger that works: it keeps a copy of the automaton for each undo.
class CopyingMerger : public mf::Merger {
 public:
  explicit CopyingMerger(const mf::Sample& sample) {
    for (std::size_t index = 0; index < sample.size(); ++index) {
      const mf::Trace trace = sample.at(index);
      State state = 0;
      for (const std::string& symbol : trace.symbols) {
        const auto [edge, is_new] = now_.nodes[state].next.emplace(symbol, now_.nodes.size());
        state = edge->second;
        if (is_new) now_.nodes.emplace_back();
      }
      now_.nodes[state].label = trace.label.value_or("");
    }
  }

  std::vector<State> reds() override { return now_.reds; }

  std::vector<State> blues() override {
    std::vector<State> found;
    for (State red : now_.reds) {
      for (const auto& [symbol, target] : now_.nodes[red].next) {
        if (std::count(now_.reds.begin(), now_.reds.end(), target) == 0) found.push_back(target);
      }
    }
    return found;
  }

  std::vector<Edge> edges(State state) override {
    std::vector<Edge> found;
    for (const auto& [symbol, target] : now_.nodes[state].next) found.push_back({symbol, target});
    return found;
  }

  bool allows(State red, State blue) override { return Automaton(now_).merge(red, blue); }

  void merge(State red, State blue) override {
    earlier_.push_back(now_);
    now_.merge(red, blue);
  }

  void promote(State blue) override {
    earlier_.push_back(now_);
    now_.reds.push_back(blue);
  }

  void undo() override {
    now_ = std::move(earlier_.back());
    earlier_.pop_back();
  }

  bool is_prefix_tree() const { return earlier_.empty() && now_.reds.size() == 1; }

 private:
  struct Node {
    std::string label;
    std::map<std::string, State> next;
  };

  struct Automaton {
    std::vector<Node> nodes{1};
    std::vector<State> reds{0};

    bool merge(State red, State blue) {
      for (State source : reds) {
        for (auto& edge : nodes[source].next) edge.second = edge.second == blue ? red : edge.second;
      }
      return fold(red, blue);
    }

    bool fold(State into, State from) {
      std::string& label = nodes[into].label;
      if (label.empty()) label = nodes[from].label;
      if (!nodes[from].label.empty() && nodes[from].label != label) return false;
      for (const auto& [symbol, target] : nodes[from].next) {
        const auto [edge, is_new] = nodes[into].next.emplace(symbol, target);
        if (!is_new && !fold(edge->second, target)) return false;
      }
      return true;
    }
  };

  Automaton now_;
  std::vector<Automaton> earlier_;
};

// Throws once, from the nth call of one method.
class FaultyMerger : public CopyingMerger {
 public:
  FaultyMerger(const mf::Sample& sample, std::string method, int calls)
      : CopyingMerger(sample), method_(std::move(method)), calls_(calls) {}

  std::vector<State> reds() override { return trip("reds"), CopyingMerger::reds(); }
  std::vector<State> blues() override { return trip("blues"), CopyingMerger::blues(); }
  std::vector<Edge> edges(State s) override { return trip("edges"), CopyingMerger::edges(s); }
  bool allows(State r, State b) override { return trip("allows"), CopyingMerger::allows(r, b); }
  void merge(State red, State blue) override { trip("merge"), CopyingMerger::merge(red, blue); }
  void promote(State blue) override { trip("promote"), CopyingMerger::promote(blue); }
  void undo() override { trip("undo"), CopyingMerger::undo(); }

 private:
  void trip(const std::string& method) {
    if (method != method_ || --calls_ != 0) return;
    if (method == "promote") throw 7;
    throw std::runtime_error(method + " broke");
  }

  std::string method_;
  int calls_;
};

static void a_throwing_host_is_restored(const mf::Sample& train, const mf::Settings& settings) {
  for (std::string method : {"reds", "blues", "edges", "allows", "merge", "promote", "undo"}) {
    for (int calls : {1, 2, 9}) {
      FaultyMerger merger(train, method, calls);
      const std::string message = method == "promote" ? "not a std::exception" : method + " broke";
      CHECK(fails(mf::Status::host_error, message, [&] { mf::learn(merger, train, settings); }));
      CHECK(merger.is_prefix_tree());
    }
  }
}

static void a_cancelled_host_is_restored(const mf::Sample& train, const mf::Settings& settings) {
  CopyingMerger merger(train);
  const auto stop = [](double at) { return at > 0.3 ? mf::Control::cancel : mf::Control::go_on; };
  CHECK(fails(mf::Status::cancelled, "", [&] { mf::learn(merger, train, settings, stop); }));
  CHECK(merger.is_prefix_tree());
}

// On a tiny sample bmte finds every leaf of the merge tree, so both mergers must find the same.
static void it_finds_what_the_library_finds() {
  mf::Sample sample;
  sample.add(std::nullopt, {});
  sample.add("yes", {"a", "b"});
  sample.add("no", {"b"});
  sample.add("no", {"a", "a"});
  mf::Sample test;
  for (unsigned bits = 1; bits < 64; ++bits) {
    std::vector<std::string> word;
    for (unsigned rest = bits; rest > 1; rest /= 2) word.push_back(rest % 2 ? "a" : "b");
    test.add(std::nullopt, word);
  }
  const auto languages = [&](const mf::Model& model) {
    std::multiset<std::vector<std::string>> found;
    for (std::size_t at = 0; at < model.size(); ++at) found.insert(model.predict_member(at, test));
    return found;
  };
  const mf::Settings all{{"heuristic-name", "bmte"}, {"nrestimators", "1000"}};
  CopyingMerger merger(sample);
  const auto hosted = languages(mf::learn(merger, sample, all));
  CHECK(hosted.size() > 10 && hosted.size() < 1000 && hosted == languages(mf::learn(sample, all)));
}

// What the FlexFringe adapter does, with this merger in the place of FlexFringe's.
static void it_can_stand_in_for_flexfringe() {
  std::ofstream("train.dat") << "3 2\nyes 2 a b\nno 1 b\nno 2 a a\n";
  std::ofstream("own.ini") << "heuristic-name = bmte\nbase-heuristic = mine\nnrestimators = 4\n";
  const mf::FlexFringeCommand command({"--ini", "own.ini", "train.dat", "--outputfile=own"});
  CHECK(command.host_heuristic() == "mine");
  CopyingMerger merger(mf::Sample::read("train.dat"));
  const auto misread = [&](const char* part, const mf::FlexFringeCommand::Contents& contents) {
    return fails(mf::Status::bad_data, part, [&] { command.run(merger, contents); });
  };
  CHECK(misread("symbol `b`", {3, {"a"}, {"yes", "no"}, false}));
  CHECK(misread("label `yes`", {3, {"a", "b"}, {"0"}, false}));
  CHECK(misread("3 traces", {1, {"a", "b"}, {"yes", "no"}, false}));
  CHECK(command.run(merger, {3, {"a", "b"}, {"yes", "no"}, true}).back().find("wrote") == 0);
  const mf::Model model = mf::Model::load("own.final.json");
  CHECK(model.size() == 4 && model.is_probabilistic());
}

int main() {
  const mf::Sample train = sessions(30, 1);
  for (const char* strategy : {"random_walk", "bmte", "bmte_pruned"}) {
    const mf::Settings settings{{"heuristic-name", strategy}, {"nrestimators", "6"}};
    CopyingMerger merger(train);
    const mf::Model model = mf::learn(merger, train, settings);
    const mf::Metrics metrics = model.evaluate(sessions(500, 2));
    std::cout << strategy << ": balanced accuracy " << metrics.balanced_accuracy << '\n';
    CHECK(model.size() == 6 && model.evaluate(train).accuracy == 1 && metrics.entropy > 0);
    CHECK(merger.is_prefix_tree());

    a_throwing_host_is_restored(train, settings);
    a_cancelled_host_is_restored(train, settings);
  }
  it_finds_what_the_library_finds();
  it_can_stand_in_for_flexfringe();
}
