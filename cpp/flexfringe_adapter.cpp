// Makes mergeforest's strategies values of FlexFringe's heuristic-name. Compile it into the
// FlexFringe program, as mergeforest_add_to_flexfringe() does.
//
// FlexFringe's modes hold one automaton and write their files last, so they would overwrite an
// ensemble. When FlexFringe asks its factory for one of ours, the adapter therefore does the whole
// run and exits.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "mergeforest.hpp"

// FlexFringe's headers include each other in a cycle, which works from this end.
#include "running_mode_base.h"

#include "alergia.h"
#include "loguru.hpp"
#include "parameters.h"

namespace {

// A heuristic crashes on another's per-state data, so data-name counts only where the heuristic's
// own cannot be told from its name.
std::string data_name(const std::string& heuristic) {
  const std::map<std::string, std::string> irregular = {
      {"count_driven", "count_data"},
      {"evidence_driven", "edsm_data"},
      {"kldistance", "kl_data"},
      {"likelihoodratio", "likelihood_data"},
      {"lsharp_eval", "lsharp_data"},
      {"mse_error", "mse_data"},
      {"overlap_driven", "overlap_data"},
      {"paul_heuristic", "paul_data"},
      {"paul_heuristic_2", "paul_data_2"},
  };
  if (irregular.contains(heuristic)) return irregular.at(heuristic);
  for (const std::string& name : {heuristic + "_data", DATA_NAME}) {
    if (BaseDataFactory::getMap()->contains(name)) return name;
  }
  throw std::runtime_error("set data-name to the data class of " + heuristic);
}

// Makes `heuristic` the one that FlexFringe's next merger uses.
void select_heuristic(const std::string& heuristic) {
  const auto ours = mergeforest::FlexFringeCommand::strategies();
  if (!BaseFactory::getMap()->contains(heuristic) || std::ranges::count(ours, heuristic) > 0) {
    throw std::runtime_error("base-heuristic = `" + heuristic +
                             "` is not one of FlexFringe's heuristics; try count_driven");
  }
  HEURISTIC_NAME = heuristic;
  DATA_NAME = data_name(heuristic);
}

// FlexFringe's state merger, over its own reading of the trace file.
class FlexFringeMerger final : public mergeforest::Merger, private running_mode_base {
 public:
  FlexFringeMerger() {
    initialize();
    read_input_file();
    eval->initialize_before_adding_traces();
    id.add_traces_to_apta(the_apta);
    eval->initialize_after_adding_traces(merger);
    for (APTA_iterator at(the_apta->get_root()); *at != nullptr; ++at) {
      nodes_[(*at)->get_number()] = *at;
    }
  }

  mergeforest::FlexFringeCommand::Contents contents() {
    std::vector<std::string> alphabet, labels;
    for (int symbol = 0; symbol < id.get_alphabet_size(); ++symbol) {
      alphabet.push_back(id.get_symbol(symbol));
    }
    for (int type = 0; type < id.get_types_size(); ++type) labels.push_back(id.get_type(type));
    const bool counts_symbols = dynamic_cast<alergia_data*>(the_apta->get_root()->get_data());
    return {static_cast<std::size_t>(std::distance(id.begin(), id.end())), alphabet, labels,
            counts_symbols};
  }

  std::vector<State> reds() override { return numbers(listed<red_state_iterator>()); }

  // The blue states that FlexFringe's greedy loop would consider.
  std::vector<State> blues() override {
    auto offer = listed<blue_state_iterator>();
    const auto is_sink = [&](apta_node* node) { return merger->sink_type(node) != -1; };
    if (!MERGE_SINKS || !std::ranges::all_of(offer, is_sink)) std::erase_if(offer, is_sink);
    const bool bounded =
        (DFA_SIZE_BOUND != -1 && merger->get_num_red_states() >= DFA_SIZE_BOUND) ||
        (APTA_SIZE_BOUND != -1 && merger->get_final_apta_size() <= APTA_SIZE_BOUND);
    if (bounded || offer.empty()) return {};
    if (MERGE_MOST_VISITED) offer = {std::ranges::min(offer, size_compare())};
    return numbers(offer);
  }

  std::vector<Edge> edges(State state) override {
    std::vector<Edge> found;
    apta_node* node = nodes_.at(state);
    for (auto guard = node->guards_start(); guard != node->guards_end(); ++guard) {
      if (apta_node* target = guard->second->get_target()) {
        found.push_back({id.get_symbol(guard->first), target->find()->get_number()});
      }
    }
    return found;
  }

  bool allows(State red, State blue) override {
    refinement* valid = merger->test_merge(nodes_.at(red), nodes_.at(blue));
    if (valid != nullptr) valid->erase();
    return valid != nullptr;
  }

  void merge(State red, State blue) override {
    steps_.push_back({nodes_.at(red), nodes_.at(blue)});
    merger->perform_merge(steps_.back().red, steps_.back().blue);
  }

  void promote(State blue) override {
    steps_.push_back({nullptr, nodes_.at(blue)});
    merger->extend(steps_.back().blue);
  }

  void undo() override {
    const Step last = steps_.back();
    steps_.pop_back();
    last.red ? merger->undo_perform_merge(last.red, last.blue) : merger->undo_extend(last.blue);
  }

 private:
  struct Step {
    apta_node* red;  // Null for a promotion.
    apta_node* blue;
  };

  int run() override { return EXIT_SUCCESS; }

  template <typename Iterator>
  std::vector<apta_node*> listed() {
    std::vector<apta_node*> found;
    for (Iterator at(the_apta->get_root()); *at != nullptr; ++at) found.push_back(*at);
    return found;
  }

  static std::vector<State> numbers(const std::vector<apta_node*>& nodes) {
    std::vector<State> found;
    for (apta_node* node : nodes) found.push_back(node->get_number());
    return found;
  }

  std::unordered_map<State, apta_node*> nodes_;
  std::vector<Step> steps_;
};

// The arguments after the program's name. COMMAND_LINE joins them with bare spaces, which loses
// paths that hold one; the logger's copy puts a backslash before a space, quote or backslash.
std::vector<std::string> arguments() {
  std::vector<std::string> words(1);
  for (const char* at = loguru::arguments(); *at != '\0'; ++at) {
    if (*at == ' ') {
      words.emplace_back();
    } else {
      words.back() += *at == '\\' ? *++at : *at;
    }
  }
  words.erase(words.begin());
  return words;
}

[[noreturn]] evaluation_function* run_and_exit() {
  const auto finish = [](const std::vector<std::string>& report) {
    for (const std::string& line : report) std::cout << line << '\n';
    std::exit(EXIT_SUCCESS);
  };
  try {
    const mergeforest::FlexFringeCommand command(arguments());
    const auto heuristic = command.host_heuristic();
    if (!heuristic) finish(command.run());
    select_heuristic(*heuristic);
    FlexFringeMerger merger;
    finish(command.run(merger, merger.contents()));
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  } catch (...) {
    std::cerr << "error: " << HEURISTIC_NAME << " failed; check the settings that it needs\n";
  }
  std::exit(EXIT_FAILURE);
}

[[maybe_unused]] const bool registered = [] {
  for (const std::string& name : mergeforest::FlexFringeCommand::strategies()) {
    BaseFactory::getMap()->emplace(name, run_and_exit);
  }
  return true;
}();

}  // namespace
