//! Draws an automaton as SVG, without Graphviz.

use std::collections::BTreeSet;

use super::layout::{Layout, Link, Pair, layout};
use super::markup::{INK, MONO, MUTED, Svg, shortened, svg, text, text_with_note, tooltip, width};
use crate::Model;
use crate::automaton::Automaton;
use crate::error::counted;
use crate::study::diagram::{Arrow, DEGREES, Diagram, State, degree};

/// A drawing runs from left to right unless it would be wider than this.
const PAGE_WIDTH: f64 = 1080.0;

/// The room round the graph, which also holds the arrow into the start.
const MARGIN: f64 = 24.0;

const LABEL_HEIGHT: f64 = 18.0;
const LABEL_CHARACTERS: usize = 22;
const ARROWHEAD: f64 = 8.0;

/// The colour and the line of each degree of sureness, which differ in grey too.
const PENS: [(&str, &str); 3] = [
    (INK, r#"stroke-width="1.6""#),
    ("#0072b2", r#"stroke-width="1.3" stroke-dasharray="6 3""#),
    ("#d55e00", r#"stroke-width="1.3" stroke-dasharray="2 3""#),
];

/// An SVG picture of one of the model's automata, with how sure the members are of each
/// transition. A large one is cut down to its most used states, and says so.
pub fn drawing(model: &Model, automaton: &Automaton) -> String {
    Diagram::of(model, automaton).svg().0
}

impl Diagram {
    pub(super) fn svg(&self) -> Svg {
        let labels: BTreeSet<&str> =
            self.states.iter().filter_map(|state| state.accepts.as_deref()).collect();
        let names = |(place, state): (usize, &State)| {
            let name = if place == 0 { "start".to_owned() } else { state.id.to_string() };
            let label = state.accepts.as_deref().filter(|_| labels.len() > 1);
            [name].into_iter().chain(label.map(|label| shortened(label, 8))).collect()
        };
        let names: Vec<Vec<String>> = self.states.iter().enumerate().map(names).collect();
        let radius = |lines: &Vec<String>| {
            let widest = lines.iter().map(|line| width(line, 11.0)).fold(18.0, f64::max);
            (widest / 2.0).hypot(6.0 * lines.len() as f64) + 5.0
        };
        let radii: Vec<f64> = names.iter().map(radius).collect();

        let sheets = [false, true].map(|downward| Sheet::new(self, &radii, downward));
        let excess = |sheet: &&Sheet| sheet.size()[0].max(PAGE_WIDTH) as u64;
        let sheet = sheets.iter().min_by_key(excess).unwrap_or(&sheets[0]);

        let (start, size) = sheet.layout.states[0];
        let rim = start[0] - size[0] / 2.0;
        let mut body = sheet.line(&[[rim - 20.0, start[1]], [rim, start[1]]], 0);
        for (arrow, (_, line)) in self.arrows.iter().zip(&sheet.layout.links) {
            body += &sheet.line(line, degree(arrow.support));
        }
        body += &format!(r#"<g font-family="{MONO}">"#);
        for (arrow, &(centre, _)) in self.arrows.iter().zip(&sheet.layout.links) {
            body += &arrow.label(sheet.at(centre));
        }
        for ((state, lines), &(centre, size)) in
            self.states.iter().zip(&names).zip(&sheet.layout.states)
        {
            body += &state.svg(sheet.at(centre), turned(size, sheet.downward), lines);
        }
        let [graph_width, graph_height] = sheet.size();
        let (legend, [legend_width, bottom]) = self.legend(&labels, graph_height);
        let name = format!("An automaton of {}", counted(self.all_states, "state"));
        svg(graph_width.max(legend_width), bottom, &name, &(body + "</g>\n" + &legend))
    }

    /// The key to the drawing from `top` down, and its far corner.
    fn legend(&self, labels: &BTreeSet<&str>, top: f64) -> (String, Pair) {
        let mut rows: Vec<Vec<(String, String)>> = Vec::new();
        let quoted = |label| format!("“{}”", shortened(label, 16));
        let accepts = match labels.first().filter(|_| labels.len() == 1) {
            Some(label) => format!("accepts: label {}", quoted(label)),
            None => "accepts".to_owned(),
        };
        let rejects =
            format!("rejects, as does a missing arrow: label {}", quoted(&self.rejecting));
        let disc = |accepts| disc([12.0, 0.0], [18.0; 2], accepts);
        rows.push(vec![(disc(true), accepts), (disc(false), rejects)]);
        if self.members > 1 {
            let [high, low] = DEGREES;
            let meanings = [
                format!("{high}% or more of the ensemble agrees"),
                format!("{low}% to {}%", high - 1),
                format!("under {low}%"),
            ];
            let stroke = |(colour, pen)| format!(r#"<path d="M0 0H24" stroke="{colour}" {pen}/>"#);
            rows.push(PENS.map(stroke).into_iter().zip(meanings).collect());
        }
        let drawn: usize = self.arrows.iter().map(|arrow| arrow.symbols.len()).sum();
        if self.states.len() < self.all_states || drawn < self.all_transitions {
            let cut = format!(
                "Cut down to the {} most used of {} states, and {drawn} of {} transitions.",
                self.states.len(),
                self.all_states,
                self.all_transitions
            );
            rows.push(vec![(String::new(), cut)]);
        }

        let (mut body, mut right, mut y) = (format!(r#"<g fill="{MUTED}">"#), 0.0f64, top + 4.0);
        for row in rows {
            let mut x = MARGIN;
            for (sign, meaning) in row {
                let indent = if sign.is_empty() { 0.0 } else { 30.0 };
                let words = text(indent, 0.0, "start", &meaning);
                body += &format!("<g transform=\"translate({x:.0} {y:.0})\">{sign}{words}</g>\n");
                x += indent + width(&meaning, 11.0) + 20.0;
            }
            (right, y) = (right.max(x), y + 24.0);
        }
        (body + "</g>", [right, y])
    }
}

/// A layout, and the way that it is turned.
struct Sheet {
    layout: Layout,
    downward: bool,
}

impl Sheet {
    fn new(diagram: &Diagram, radii: &[f64], downward: bool) -> Self {
        let link = |arrow: &Arrow| {
            let label = turned([arrow.width(), LABEL_HEIGHT], downward);
            Link { from: arrow.from, to: arrow.to, label }
        };
        let links: Vec<Link> = diagram.arrows.iter().map(link).collect();
        Self { layout: layout(radii, &links), downward }
    }

    fn at(&self, place: Pair) -> Pair {
        turned(place, self.downward).map(|coordinate| coordinate + MARGIN)
    }

    fn size(&self) -> Pair {
        self.at(self.layout.size).map(|extent| extent + MARGIN)
    }

    /// A smooth line through `corners`, with an arrowhead at the last.
    fn line(&self, corners: &[Pair], degree: usize) -> String {
        let point = |place| {
            let [x, y] = self.at(place);
            format!("{x:.1} {y:.1}")
        };
        let [first, .., tip] = *corners else { return String::new() };
        let from = corners.iter().rev().find(|corner| (corner[0] - tip[0]).abs() > 1.0);
        let base = tip[0] - ARROWHEAD.copysign(tip[0] - from.unwrap_or(&first)[0]);
        // The line stops where its head begins.
        let shaft = |&[along, across]: &Pair| {
            let under_head = across == tip[1] && (along - tip[0]).abs() < ARROWHEAD;
            [if under_head { base } else { along }, across]
        };
        let mut path = format!("M{}", point(first));
        for pair in corners.windows(2) {
            let (a, b) = (shaft(&pair[0]), shaft(&pair[1]));
            let half = a[0].midpoint(b[0]);
            path += &match a[1] == b[1] {
                true => format!("L{}", point(b)),
                false => format!("C{} {} {}", point([half, a[1]]), point([half, b[1]]), point(b)),
            };
        }
        let head = [tip, [base, tip[1] - 3.4], [base, tip[1] + 3.4]].map(point).join("L");
        let (colour, pen) = PENS[degree];
        format!(
            "<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\" {pen}/>\
             <path d=\"M{head}Z\" fill=\"{colour}\"/>\n"
        )
    }
}

fn turned([along, across]: Pair, downward: bool) -> Pair {
    if downward { [across, along] } else { [along, across] }
}

impl Arrow {
    /// As many of its symbols as fit and the number of the rest; then its support, unless full.
    fn words(&self) -> (String, String) {
        let mut symbols = self.symbols.iter().peekable();
        let mut shown = shortened(symbols.next().map_or("", |first| first), LABEL_CHARACTERS);
        while let Some(symbol) =
            symbols.next_if(|next| shown.chars().chain(next.chars()).count() < LABEL_CHARACTERS - 6)
        {
            shown = format!("{shown}, {symbol}");
        }
        let rest = if symbols.len() > 0 { format!(" +{}", symbols.len()) } else { String::new() };
        let support =
            if self.support < 100 { format!(" {}%", self.support) } else { String::new() };
        (shown + &rest, support)
    }

    fn width(&self) -> f64 {
        let (symbols, support) = self.words();
        width(&symbols, 12.0) + width(&support, 10.0) + 10.0
    }

    fn label(&self, [x, y]: Pair) -> String {
        let ((symbols, support), wide) = (self.words(), self.width());
        let colour = PENS[degree(self.support)].0;
        let all = shortened(&self.symbols.join(", "), 400);
        format!(
            "<g>{}<rect x=\"{:.1}\" y=\"{:.1}\" \
             width=\"{wide:.1}\" height=\"{LABEL_HEIGHT}\" rx=\"4\" fill=\"#fff\" \
             stroke=\"{colour}\" stroke-opacity=\".45\"/>{}</g>\n",
            tooltip(&format!("{all}: used {} times, support {}%", self.uses, self.support)),
            x - wide / 2.0,
            y - LABEL_HEIGHT / 2.0,
            text_with_note(x, y, "middle", &symbols, &support)
        )
    }
}

impl State {
    fn svg(&self, [x, y]: Pair, size: Pair, lines: &[String]) -> String {
        let line = |(row, line): (usize, &String)| {
            let down = 14.0 * row as f64 - 7.0 * (lines.len() - 1) as f64;
            text(x, y + down, "middle", line)
        };
        let accepts = self.accepts.as_ref().map(|label| format!(", label {label}"));
        let about =
            format!("state {}: {} visits{}", self.id, self.visits, accepts.unwrap_or_default());
        format!(
            "<g font-size=\"11\">{}{}{}</g>\n",
            tooltip(&about),
            disc([x, y], size, self.accepts.is_some()),
            lines.iter().enumerate().map(line).collect::<String>()
        )
    }
}

fn disc([x, y]: Pair, size: Pair, accepts: bool) -> String {
    let ring = |inset: f64, fill| {
        let [wide, high] = size.map(|extent| extent - 2.0 * inset);
        let (left, top, round) = (x - wide / 2.0, y - high / 2.0, wide.min(high) / 2.0);
        format!(
            "<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{wide:.1}\" height=\"{high:.1}\" \
             rx=\"{round:.1}\" fill=\"{fill}\" stroke=\"{INK}\"/>"
        )
    };
    if accepts { ring(0.0, "#fff") + &ring(3.0, "#c4ebdd") } else { ring(0.0, "#f3f5f8") }
}
