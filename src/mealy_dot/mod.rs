//! Mealy machines in the dot dialect of the Automata Wiki, which AALpy and LearnLib use too.
//!
//! A transition is `s0 -> s1 [label="input/output"]`, and an arrow from `__start0` marks the start.
//!
//! ```
//! use mergeforest::{files::Text, mealy_dot};
//!
//! let dot = r#"digraph { __start0 -> off; off -> on [label="press/click"]; on -> off [label="press/clack"] }"#;
//! let model = mealy_dot::parse(&Text::new("switch.dot", dot))?;
//! assert_eq!((model.representative().states().len(), model.outputs().len()), (2, 2));
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod names;
mod read;
mod tokens;

use std::io::{self, Write};

use self::names::escaped;
pub use self::read::{parse, read};
use crate::Model;
use crate::automaton::Automaton;

/// Writes `automaton`, which is a member of `model`. A character that those tools would misread
/// becomes an HTML entity, such as `&#47;` for a slash in an input.
pub fn write(out: &mut impl Write, model: &Model, automaton: &Automaton) -> io::Result<()> {
    writeln!(out, "digraph mergeforest {{\n__start0 [label=\"\" shape=\"none\"];")?;
    for state in automaton.state_ids() {
        writeln!(out, "s{0} [shape=\"circle\" label=\"s{0}\"];", state.0)?;
    }
    for state in automaton.state_ids() {
        for edge in automaton.edges(state) {
            let Some((target, output)) = edge.target.state().zip(edge.output) else { continue };
            let input = escaped(model.alphabet().name(edge.symbol.0)).replace('/', "&#47;");
            let output = escaped(model.outputs().name(output.0));
            writeln!(out, "s{} -> s{} [label=\"{input}/{output}\"];", state.0, target.0)?;
        }
    }
    writeln!(out, "__start0 -> s0;\n}}")
}
