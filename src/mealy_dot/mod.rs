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

mod tokens;

use std::collections::BTreeMap;
use std::path::Path;

use self::tokens::{Token, tokens};
use crate::automaton::Builder;
use crate::draw::dot::wiki::unescaped;
pub use crate::draw::dot::wiki::write;
use crate::error::quoted;
use crate::files::Text;
use crate::model::{Ensemble, Members};
use crate::sample::Names;
use crate::{Error, Model, Output, Result, Symbol};

/// The most lines, such as comments, that may come before the graph in a dot file.
pub(crate) const OPENING_LINES: usize = 50;

/// Whether the file with these `lines` is a dot file.
pub(crate) fn is_dot<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let mut lines =
        lines.map(str::trim).filter(|line| !line.is_empty()).take(OPENING_LINES).peekable();
    let opens = |line: &str| {
        let mut words =
            line.split([' ', '\t', '{', '"']).skip_while(|it| it.eq_ignore_ascii_case("strict"));
        words.next().is_some_and(|word| word.eq_ignore_ascii_case("digraph"))
    };
    lines.peek().is_some_and(|first| opens(first) || first.starts_with(['/', '#']))
        && lines.any(opens)
}

/// Reads the machine in a file, as a model with one member.
pub fn read(path: impl AsRef<Path>) -> Result<Model> {
    parse(&Text::open(path.as_ref())?)
}

/// As [`read`], from text. Without an arrow from `__start0`, the first state is the start.
pub fn parse(text: &Text) -> Result<Model> {
    if text.content.starts_with(crate::draw::dot::SIGNATURE) {
        let cause = "this is a drawing of a model; give the model's .json file, or what `export --format mealy` writes";
        return Err(text.error(1, cause));
    }
    let tokens = tokens(&text.content).map_err(|(line, cause)| text.error(line, cause))?;
    let opening = tokens.iter().position(|(_, token)| *token == Token::Mark('{'));
    let mut rest = &tokens[opening.map_or(tokens.len(), |opening| opening + 1)..];
    let mut graph = Graph::default();
    while let Some(&(line, _)) = rest.first() {
        graph.statement(&mut rest).map_err(|cause| text.error(line, cause.to_string()))?;
    }
    if graph.edges.is_empty() {
        let cause = "it has no transition; write each as s0 -> s1 [label=\"input/output\"]";
        return Err(text.error(1, cause));
    }
    graph.model()
}

#[derive(Default)]
struct Graph {
    states: Names,
    inputs: Names,
    outputs: Names,
    start: Option<u32>,
    edges: BTreeMap<(u32, Symbol), (u32, Output)>,
}

impl Graph {
    /// Takes one statement off `rest`.
    fn statement(&mut self, rest: &mut &[(usize, Token)]) -> Result<()> {
        use Token::{Arrow, Mark, Text};
        let is_start = |name: &str| name.starts_with("__start");
        match *rest {
            [(_, Text(from)), (_, Arrow), (_, Text(to)), after @ ..] => {
                *rest = after;
                let label = label(rest)?;
                if !is_start(from) {
                    let ends = [self.states.intern(from)?, self.states.intern(to)?];
                    return self.transitions(ends, label);
                }
                let start = self.states.intern(to)?;
                if self.start.replace(start).is_some_and(|earlier| earlier != start) {
                    return Err(Error::Data("this is a second start state; keep one".to_owned()));
                }
            }
            [(_, Text(_)), (_, Mark('=')), _, after @ ..] | [(_, Mark(';' | '}')), after @ ..] => {
                *rest = after;
            }
            [(_, Text(name)), after @ ..] => {
                *rest = after;
                label(rest)?;
                let is_keyword = ["node", "edge", "graph"].contains(&&*name.to_lowercase());
                if !is_keyword && !is_start(name) {
                    self.states.intern(name)?;
                }
            }
            _ => {
                let cause = "this is neither a state nor one transition; write each as s0 -> s1 \
                             [label=\"input/output\"], without subgraphs";
                return Err(Error::Data(cause.to_owned()));
            }
        }
        Ok(())
    }

    /// Adds the transition with `label`. In `<a | b<br />output>`, several inputs share one arrow.
    fn transitions(&mut self, [from, to]: [u32; 2], label: Option<&Token>) -> Result<()> {
        let parts = match label {
            Some(Token::Text(label)) => {
                label.split_once('/').map(|(input, rest)| (vec![input], rest))
            }
            Some(Token::Html(label)) => label.split_once("<br").and_then(|(inputs, rest)| {
                Some((inputs.split(" | ").collect(), rest.split_once('>')?.1))
            }),
            _ => None,
        };
        let is_blank = |name: &str| unescaped(name).is_empty();
        let is_whole = |(inputs, output): &(Vec<&str>, &str)| {
            !is_blank(output) && !inputs.iter().copied().any(is_blank)
        };
        let Some((inputs, output)) = parts.filter(is_whole) else {
            let cause = "this transition lacks an input or an output; label it \"input/output\"";
            return Err(Error::Data(cause.to_owned()));
        };
        let edge = (to, Output(self.outputs.intern(&unescaped(output))?));
        for input in inputs.into_iter().map(unescaped) {
            let earlier = self.edges.insert((from, Symbol(self.inputs.intern(&input)?)), edge);
            if earlier.is_some_and(|earlier| earlier != edge) {
                let (state, input) = (quoted(self.states.name(from)), quoted(&input));
                let cause = format!("{state} has two transitions on {input}; keep one");
                return Err(Error::Data(cause));
            }
        }
        Ok(())
    }

    fn model(self) -> Result<Model> {
        let (start, mut builder) = (self.start.unwrap_or(0), Builder::default());
        let others = (0..self.states.len() as u32).filter(|&state| state != start);
        for state in [start].into_iter().chain(others) {
            builder.state(state as i32);
            let row = self.edges.range((state, Symbol(0))..=(state, Symbol::UNKNOWN));
            for (&(_, input), &(target, output)) in row {
                builder.edge(input, target as i32, 0).output(output, 0);
            }
        }
        let members = Members::equal(vec![builder.finish(self.inputs.len(), 1)?]);
        let ensemble = Ensemble::new(members, self.inputs, Names::distinct(["0"])?, None)?;
        Model::voting(ensemble, self.outputs)
    }
}

/// Takes any lists of attributes off `rest`, and gives the label among them.
fn label<'a>(rest: &mut &'a [(usize, Token)]) -> Result<Option<&'a Token>> {
    let mut label = None;
    while let [(_, Token::Mark('[')), after @ ..] = *rest {
        let Some(end) = after.iter().position(|(_, token)| *token == Token::Mark(']')) else {
            return Err(Error::Data("the `[` here is never closed; close it".to_owned()));
        };
        for attribute in after[..end].windows(3) {
            if let [(_, Token::Text(key)), (_, Token::Mark('=')), (_, value)] = attribute {
                label = Some(value).filter(|_| key == "label").or(label);
            }
        }
        *rest = &after[end + 1..];
    }
    Ok(label)
}
