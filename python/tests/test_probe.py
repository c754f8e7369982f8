import pickle
import random

import pytest

from mergeforest import Transducer, load


class Counter:
    """Counts to three. `peek` gives None until the count is full."""

    def __init__(self, breaks_after=None):
        self.steps, self.open_tests, self.breaks_after = 0, 0, breaks_after

    def pre(self):
        self.count, self.open_tests = 0, self.open_tests + 1

    def step(self, letter):
        self.steps += 1
        if self.steps == self.breaks_after:
            raise ConnectionError("the cable is out")
        self.count = min(3, self.count + (letter == 1))
        return self.count if letter == "peek" and self.count == 3 else None

    def post(self):
        self.open_tests -= 1


def test_probe_gives_back_the_systems_own_values():
    system = Counter()
    model = Transducer.probe(system, [1, "peek"])
    assert model.predict([[1, 1, "peek", 1, "peek"]]) == [[None, None, None, None, 3]]
    assert any("exact, unless" in line for line in model.findings_)
    assert system.open_tests == 0 and sum(len(test[0]) for test in model.tests_) == system.steps
    assert pickle.loads(pickle.dumps(model)).predict([[1, 1, 1, "peek"]])[0][3] == 3
    suite = model.suite(1)
    assert model.predict([test[0] for test in suite]) == [test[1] for test in suite]
    assert model.guessed([[1, "kick"]]) == [[False, True]]


@pytest.mark.filterwarnings("ignore::mergeforest.DataWarning")
def test_an_exception_is_passed_on_and_loses_no_test(tmp_path):
    model, log = Transducer(random_state=2), tmp_path / "tests.jsonl"
    with pytest.raises(ConnectionError, match="cable"):
        model.probe(Counter(breaks_after=12), [1, "peek"], log=log)
    assert sum(len(test[0]) for test in model.tests_) == 11
    earlier = list(model.tests_)
    model.probe(Counter(), [1, "peek"], log=log)
    assert model.tests_[: len(earlier)] == earlier and len(model.representative_.states) == 4
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.set_params(trace_column="inputs", output_column="outputs").score(log) == 1


def test_a_system_of_aalpy_is_learned_and_its_export_loads_there(tmp_path):
    from aalpy.SULs import AutomatonSUL
    from aalpy.utils import bisimilar, generate_random_mealy_machine, load_automaton_from_file

    random.seed(1)
    truth = generate_random_mealy_machine(8, ["a", "b", "c"], ["x", "y", "z"])
    model = Transducer().probe(AutomatonSUL(truth), truth.get_input_alphabet(), extra_states=2)
    assert bisimilar(truth, model.to_aalpy())

    guessing = Transducer().fit([["a", "b"]] * 20, [["x", "y"]] * 20)
    (tmp_path / "m.dot").write_text(guessing.to_dot())
    loaded = load_automaton_from_file(tmp_path / "m.dot", "mealy")
    assert "guessed" in guessing.to_dot() and bisimilar(loaded, guessing.to_aalpy())
