// Learns from normal traces, and follows a live one an event at a time.

#include <cmath>

#include "common.hpp"

namespace mf = mergeforest;

static mf::Model learn_orders() {
  mf::Sample normal;
  for (int order = 0; order < 300; ++order) {
    std::vector<std::string> events(order % 3, "browse");
    events.insert(events.end(), {"pay", "ship"});
    normal.add(std::nullopt, events);
  }
  return mf::learn(normal);
}

// With times and values: a large bill is reviewed, and each step takes about a minute.
static void follow_bills() {
  mf::Sample normal;
  for (int bill = 0; bill < 400; ++bill) {
    const int amount = bill * 37 % 1000;
    const double start = 3600.0 * bill;
    normal.add_events(std::nullopt, {{"bill", start, {{"amount", std::to_string(amount)}}},
                                     {amount > 500 ? "review" : "send", start + 50 + bill % 21, {}}});
  }
  mf::Cursor large(mf::learn(normal));
  large.push_event({"bill", 0.0, {{"amount", "900"}}});
  CHECK(large.next(1)[0].symbol == "review" && std::abs(large.remaining().median - 60) < 5);
  CHECK(!large.running_score(55).anomalous && large.running_p_value(86400) < 0.01);
  CHECK(large.running_reason(86400).find("overdue") == 0);
  CHECK(fails(mf::Status::bad_data, "needs a number", [&] {
    large.push_event({"send", 60.0, {{"amount", "lots"}}});
  }));
}

int main() {
  follow_bills();
  const mf::Model model = learn_orders();
  mf::Cursor usual(model);
  usual.push("browse").push("pay");

  const auto next = usual.next(10);
  double total = 0;
  for (const mf::Next& event : next) total += event.probability;
  CHECK(next.size() == 4 && next[0].symbol == "ship" && std::abs(total - 1) < 1e-9);
  CHECK(usual.log_probability("ship") > -0.1 && usual.log_probability(std::nullopt) < -5);

  mf::Cursor odd = usual;
  usual.push("ship");
  odd.push("refund");
  std::cout << "p = " << odd.p_value() << ": " << odd.reason() << '\n';
  CHECK(!usual.next(1)[0].symbol && !usual.score().anomalous && odd.score().anomalous);
  CHECK(odd.reason().find("after `pay`, expected `ship` (100%), got `refund`") == 0);

  mf::Sample today;
  today.add(std::nullopt, {"browse", "pay", "ship"});
  today.add(std::nullopt, {"browse", "pay", "refund"});
  CHECK(model.p_values(today) == std::vector({usual.p_value(), odd.p_value()}));

  // A model of labels gives the label so far, and the step that decided it.
  const mf::Sample train = sessions(150, 1);
  const mf::Model labelled = mf::learn(train, {{"heuristic-name", "evidence_driven"}});
  mf::Cursor session(labelled);
  for (const std::string& symbol : train.at(0).symbols) session.push(symbol);
  CHECK(session.predict().label == train.at(0).label);
  CHECK(session.probabilities() == labelled.probabilities(train)[0]);
  CHECK(fails(mf::Status::unsupported, "no scores", [&] { session.next(1); }));
}
