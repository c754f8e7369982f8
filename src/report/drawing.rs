//! Draws an automaton as SVG, without Graphviz.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::style::StyleAttr;
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::automaton::Automaton;
use crate::{Model, StateId};

/// More states than this cannot be read in one picture.
const MOST_STATES: usize = 40;

/// An SVG picture of one of the model's automata. A large one is cut down to its most used
/// states, and says so.
pub fn drawing(model: &Model, automaton: &Automaton) -> String {
    let mut graph = VisualGraph::new(Orientation::LeftToRight);
    let mut add = |shape: ShapeKind| {
        let (style, orientation) = (StyleAttr::simple(), Orientation::LeftToRight);
        let size = get_shape_size(orientation, &shape, style.font_size, true);
        graph.add_node(Element::create(shape, style, orientation, size))
    };
    let mut nodes = BTreeMap::new();
    let mut reached = BinaryHeap::from([(0, Reverse(StateId::ROOT))]);
    while let Some((_, Reverse(id))) = reached.pop().filter(|_| nodes.len() < MOST_STATES) {
        nodes.entry(id).or_insert_with(|| {
            let targets = automaton.edges(id).iter().filter_map(|edge| edge.target.state());
            reached.extend(targets.map(|target| (automaton.visits(target), Reverse(target))));
            let state = automaton.states()[id.index()];
            let name = if id == StateId::ROOT { "start".to_owned() } else { state.id.to_string() };
            let accepts = state.label.is_some_and(|label| label != model.rejecting_label());
            add(if accepts {
                ShapeKind::new_double_circle(&name)
            } else {
                ShapeKind::new_circle(&name)
            })
        });
    }
    if nodes.len() < automaton.states().len() {
        add(ShapeKind::new_box(&format!(
            "the {} most used\nof {} states",
            nodes.len(),
            automaton.states().len()
        )));
    }

    let mut arrows: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (&state, &from) in &nodes {
        for edge in automaton.edges(state) {
            if let Some(&to) = edge.target.state().and_then(|target| nodes.get(&target)) {
                arrows.entry((from, to)).or_default().push(model.alphabet().name(edge.symbol.0));
            }
        }
    }
    for ((from, to), symbols) in arrows {
        graph.add_edge(Arrow::simple(&symbols.join(", ").replace(char::is_control, " ")), from, to);
    }
    let mut svg = SVGWriter::new();
    graph.do_it(false, false, false, &mut svg);
    svg.finalize()
}
