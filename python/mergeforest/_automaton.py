"""One automaton of a model."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from . import _native
from ._data import Vocabulary
from ._names import name_of


class State(NamedTuple):
    """A state, with the training traces that end in it and all their visits to it."""

    label: Any
    ends: int
    visits: int


class Transition(NamedTuple):
    """A transition, with the training steps that take it. Only a Mealy machine has outputs,
    and there a transition without steps is a guess."""

    source: int
    symbol: Any
    target: int
    steps: int
    output: Any


class Automaton:
    """A member of a fitted model. State 0 is the start. A notebook shows its drawing."""

    def __init__(self, model: _native.Model, member: _native.Member, names: Vocabulary) -> None:
        self._model, self._member, self._names = model, member, names

    @property
    def states(self) -> list[State]:
        """The states. Only those of a classifier have labels, and not all of them."""
        labels, is_labelled = self._names.labels, self._model.task() == "Labels"
        return [
            State(labels[label] if is_labelled and label is not None else None, ends, visits)
            for label, ends, visits in self._member.states()
        ]

    @property
    def transitions(self) -> list[Transition]:
        """The transitions, by source."""
        symbols, outputs = self._names.symbols, self._names.outputs
        return [
            Transition(source, symbols[symbol], target, steps, output and outputs[output])
            for source, symbol, target, steps, output in self._member.transitions()
        ]

    def outputs(self, source: int, symbol: Any) -> dict[Any, int]:
        """The outputs of a transition of a Mealy machine, with their training steps. It has
        several if it answers at random."""
        outputs = self._member.outputs(source, name_of(symbol))
        return {self._names.outputs[name]: steps for name, steps in outputs}

    def to_svg(self, detail: float | None = None) -> str:
        """A drawing of the most used transitions that together carry the share `detail` of the
        events. 1 is all, and None what can be read at a glance."""
        return self._member.svg(detail)

    def to_dot(self) -> str:
        """Graphviz's text. That of a Mealy machine is in the dialect of the Automata Wiki."""
        return self._member.dot(self._model.task() == "Outputs")

    def to_networkx(self) -> Any:
        """A `networkx.MultiDiGraph` whose edges have their symbols as keys. Nodes and edges have
        the fields of `State` and `Transition` as attributes."""
        import networkx

        graph = networkx.MultiDiGraph(start=0)
        graph.add_nodes_from((number, state._asdict()) for number, state in enumerate(self.states))
        for source, symbol, target, steps, output in self.transitions:
            graph.add_edge(source, target, key=symbol, symbol=symbol, steps=steps, output=output)
        return graph

    def to_aalpy(self) -> Any:
        """An automaton of AALpy.

        A transducer's is a `MealyMachine`. A classifier's is a `Dfa` that accepts the label that is
        not the rejecting one, or with more than two labels a `MooreMachine`. A detector's is a
        `Dfa` that accepts where training traces end. In the last three, missing transitions lead
        to a rejecting sink.
        """
        from aalpy import automata

        task, transitions = self._model.task(), self.transitions
        if task == "Outputs":
            states = [automata.MealyState(f"s{number}") for number in range(len(self.states))]
            for source, symbol, target, _, output in transitions:
                states[source].transitions[symbol] = states[target]
                states[source].output_fun[symbol] = output
            return automata.MealyMachine(states[0], states)

        rejecting = self._names.labels[self._member.rejecting_label()]
        answers: list[Hashable] = [rejecting if s.label is None else s.label for s in self.states]
        if task == "Anomalies":
            kind, state = automata.Dfa, automata.DfaState
            answers, rejecting = [s.ends > 0 for s in self.states], False
        elif len(self._model.labels()) == 2:
            kind, state = automata.Dfa, automata.DfaState
            answers, rejecting = [answer != rejecting for answer in answers], False
        else:
            kind, state = automata.MooreMachine, automata.MooreState
        states = [state(f"s{number}", answer) for number, answer in enumerate(answers)]
        for source, symbol, target, *_ in transitions:
            states[source].transitions[symbol] = states[target]
        alphabet = [self._names.symbols[name] for name in self._model.names()[0]]
        if len(transitions) < len(states) * len(alphabet):
            states.append(state("sink", rejecting))
            for one in states:
                one.transitions = dict.fromkeys(alphabet, states[-1]) | one.transitions
        return kind(states[0], states)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Automaton):
            return NotImplemented
        return (self.states, self.transitions) == (other.states, other.transitions)

    def __repr__(self) -> str:
        return f"<Automaton of {len(self.states)} states and {len(self.transitions)} transitions>"

    def _repr_svg_(self) -> str:
        return self.to_svg()
