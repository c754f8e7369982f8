//! Writes a Mealy machine in the dot dialect of the Automata Wiki, which `mealy_dot` reads.
//!
//! AALpy knows no backslash escapes, so special characters in names are written as HTML entities.
//! Graphviz draws an entity as its character.

use std::io::{self, Write};

use crate::Model;
use crate::automaton::Automaton;
use crate::model::words::several_outputs;

/// Writes `automaton`, which is a member of `model`. A character that AALpy or LearnLib would
/// misread becomes an HTML entity, such as `&#47;` for a slash.
///
/// A guess is dashed, and a transition with several outputs is bold and labelled with its commonest.
/// A `comment` says so.
pub fn write(out: &mut impl Write, model: &Model, automaton: &Automaton) -> io::Result<()> {
    writeln!(out, "digraph mergeforest {{\n__start0 [label=\"\" shape=\"none\"];")?;
    for state in automaton.state_ids() {
        writeln!(out, "s{0} [shape=\"circle\" label=\"s{0}\"];", state.0)?;
    }
    for state in automaton.state_ids() {
        for edge in automaton.edges(state) {
            let Some((target, output)) = edge.target.state().zip(edge.output) else { continue };
            let input = escaped(model.alphabet().name(edge.symbol.0));
            let output = escaped(model.outputs().name(output.0));
            let mark = match several_outputs(automaton, (state, edge.symbol), |it| {
                model.outputs().name(it.0).to_owned()
            }) {
                Some(all) => format!(" style=\"bold\" comment=\"{}\"", escaped(&all)),
                None if automaton.is_guess(edge) => {
                    " style=\"dashed\" color=\"gray\" comment=\"guessed\"".to_owned()
                }
                None => String::new(),
            };
            writeln!(out, "s{} -> s{} [label=\"{input}/{output}\"{mark}];", state.0, target.0)?;
        }
    }
    writeln!(out, "__start0 -> s0;\n}}")
}

/// The character that an entity at the start of `text` stands for, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(10).position(|byte| byte == b';')?;
    let character = match text[..end].strip_prefix('&')? {
        "amp" => '&',
        "quot" => '"',
        "lt" => '<',
        "gt" => '>',
        other => char::from_u32(other.strip_prefix('#')?.parse().ok()?)?,
    };
    Some((character, end + 1))
}

fn escaped(name: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in name.char_indices() {
        let rest = &name[at..];
        // AALpy strips braces around a label, and takes any line with `__start0` for the start.
        let is_unsafe = matches!(character, '"' | '\\' | '/')
            || character.is_control()
            || (at == 0 && character == '{')
            || rest.starts_with("__start")
            || entity(rest).is_some();
        match is_unsafe {
            true => escaped += &format!("&#{};", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}

/// The name in `text`, without the blanks that some tools put around the slash.
pub(crate) fn unescaped(text: &str) -> String {
    let (mut name, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (character, length) = entity(rest).unwrap_or((first, first.len_utf8()));
        name.push(character);
        rest = &rest[length..];
    }
    name.trim().to_owned()
}
