//! Places states and labels in layers, after Sugiyama, Tagawa and Toda (1981).
//!
//! States fill the even layers, and labels the odd ones. An arrow has a slot of its own in every
//! layer that it crosses, and bends only between layers. So nothing overlaps, and no arrow runs
//! through a state or another's label. The main path is one straight line.
//!
//! [`depths`] gives each state its layer, and [`slots`] orders and places each layer.

mod depths;
mod slots;

use self::slots::{Slot, layers};

/// A position or a size: *along* the direction from layer to layer, and *across* it.
pub(super) type Pair = [f64; 2];

/// The gap between two layers is `GAP_PER_RISE` times the largest sideways shift of an arrow
/// between them, within `BETWEEN_LAYERS`. That keeps the curves from getting steep.
const BETWEEN_LAYERS: std::ops::Range<f64> = 26.0..90.0;
const GAP_PER_RISE: f64 = 0.2;

/// The gap between two arrows where they meet a state, and the most it is stretched on a broad one.
const BETWEEN_ENDS: f64 = 8.0;
const MOST_SPREAD: f64 = 4.0;

/// The gap between a state and the label of its self-loop.
const LOOP_LENGTH: f64 = 26.0;

/// The layout is mirrored if the start lies beyond this share of its breadth, because readers
/// begin at the top left.
const MIRROR_BEYOND: f64 = 0.6;

/// A state to be placed: a box with corners of this radius.
pub(super) struct Node {
    pub(super) size: Pair,
    pub(super) radius: f64,
}

/// An arrow to be placed.
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) label: Pair,
    /// The width of its line, which is also its weight in avoiding crossings.
    pub(super) width: f64,
    /// Whether it is on the main path, which leaves the start and passes no state twice.
    pub(super) main: bool,
}

pub(super) struct Layout {
    pub(super) size: Pair,
    /// The centre and the size of each state, which is widened if many arrows meet it.
    pub(super) states: Vec<(Pair, Pair)>,
    /// One for each link.
    pub(super) courses: Vec<Course>,
}

/// The path of a link.
pub(super) struct Course {
    /// The centre of its label.
    pub(super) label: Pair,
    /// The pieces between corners are straight within layers, and curves between them.
    pub(super) corners: Vec<Pair>,
    /// Whether it runs across, as a self-loop beside its state does.
    pub(super) sideways: bool,
}

/// The slots of a link from state to state, and the one that holds its label.
struct Chain<'a> {
    link: &'a Link,
    slots: Vec<usize>,
    label: usize,
    /// How far its tail and its head are from the middle of their states.
    offsets: [f64; 2],
}

/// Node 0 is the start. Earlier links have priority in pointing away from it.
pub(super) fn layout(nodes: &[Node], links: &[Link]) -> Layout {
    let depths = depths::of(nodes.len(), links);
    let mut slots: Vec<Slot> =
        nodes.iter().zip(depths).map(|(node, depth)| Slot::new(2 * depth, node.size)).collect();
    // A state has room beside it for one self-loop.
    let mut is_beside = |link: &Link| {
        let fits = link.from == link.to && slots[link.from].aside == [0.0; 2];
        if fits {
            slots[link.from].aside = [link.label[0], LOOP_LENGTH + link.label[1]];
        }
        fits
    };
    let beside: Vec<bool> = links.iter().map(&mut is_beside).collect();
    let others = links.iter().zip(&beside).filter(|(_, beside)| !**beside).map(|(link, _)| link);
    let mut chains = chains(&mut slots, &others.collect::<Vec<_>>());
    slots::order(&mut slots);
    for (state, node) in nodes.iter().enumerate() {
        for ahead in [false, true] {
            spread_ends(&mut slots, &mut chains, (state, node), ahead);
        }
    }
    let passages: Vec<&[usize]> = chains.iter().map(Chain::passage).collect();
    let breadth = slots::straighten(&mut slots, &passages);

    let (placed, mut chains) = (Placed { bands: bands(&slots), slots, nodes }, chains.iter());
    let state = |state| (placed.centre(state), placed.slots[state].size);
    let course = |(link, beside): (&Link, bool)| match beside {
        true => Some(placed.self_loop(link)),
        false => chains.next().map(|chain| placed.course(chain)),
    };
    let mut layout = Layout {
        size: [placed.bands.last().map_or(0.0, |band| band[1]), breadth],
        states: (0..nodes.len()).map(state).collect(),
        courses: links.iter().zip(beside).filter_map(course).collect(),
    };
    if layout.states[0].0[1] > MIRROR_BEYOND * breadth {
        let lines =
            layout.courses.iter_mut().flat_map(|c| c.corners.iter_mut().chain([&mut c.label]));
        let centres = layout.states.iter_mut().map(|state| &mut state.0);
        lines.chain(centres).for_each(|place| place[1] = breadth - place[1]);
    }
    layout
}

impl Chain<'_> {
    /// Its slots between the states. There is at least one.
    fn passage(&self) -> &[usize] {
        &self.slots[1..self.slots.len() - 1]
    }
}

/// Adds the slots of each link. Its label goes to the emptiest layer that it crosses.
fn chains<'a>(slots: &mut Vec<Slot>, links: &[&'a Link]) -> Vec<Chain<'a>> {
    let ends: Vec<_> =
        links.iter().map(|link| [link.from, link.to].map(|s| slots[s].layer)).collect();
    let mut filled = vec![0.0; slots.iter().map(|slot| slot.layer + 2).max().unwrap_or(0)];
    for (link, &[from, to]) in links.iter().zip(&ends).filter(|(_, [a, b])| a.abs_diff(*b) <= 2) {
        filled[from.min(to) + 1] += link.label[1];
    }
    let chain = |(&link, [from, to]): (&&'a Link, [usize; 2])| {
        let crossed: Vec<usize> = match to < from {
            true => (to + 1..from).rev().collect(),
            false => (from + 1..to.max(from + 2)).collect(),
        };
        // A label of the main path stays next to its source.
        let odd = (0..if link.main { 1 } else { crossed.len() }).step_by(2);
        let label = odd.min_by_key(|&at| filled[crossed[at]] as u64).unwrap_or(0);
        if crossed.len() > 1 {
            filled[crossed[label]] += link.label[1];
        }
        let mut chain = vec![link.from];
        for (at, &layer) in crossed.iter().enumerate() {
            chain.push(slots.len());
            slots.push(Slot::new(layer, if at == label { link.label } else { [0.0, link.width] }));
        }
        chain.push(link.to);
        for &[a, b] in chain.array_windows() {
            slots[a].neighbours.push((b, link.width));
            slots[b].neighbours.push((a, link.width));
        }
        chain.iter().for_each(|&slot| slots[slot].pinned |= link.main);
        Chain { link, label: chain[label + 1], slots: chain, offsets: [0.0; 2] }
    };
    links.iter().zip(ends).map(chain).collect()
}

/// Sets the ends of links side by side on one side of a state, and makes it broad enough.
fn spread_ends(
    slots: &mut [Slot],
    chains: &mut [Chain<'_>],
    (state, node): (usize, &Node),
    ahead: bool,
) {
    let mut ends = Vec::new();
    for (link, Chain { slots: chain, .. }) in chains.iter().enumerate() {
        let last = chain.len() - 1;
        for (end, [here, next]) in [[0, 1], [last, last - 1]].into_iter().enumerate() {
            let next = &slots[chain[next]];
            if chain[here] == state && (next.layer > slots[state].layer) == ahead {
                ends.push((next.across, link, end));
            }
        }
    }
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut filled = 0.0;
    let mut place = |link: usize| {
        let room = BETWEEN_ENDS + 1.5 * chains[link].link.width;
        filled += room;
        filled - room / 2.0
    };
    let places: Vec<f64> = ends.iter().map(|&(_, link, _)| place(link)).collect();
    let main = ends.iter().position(|&(_, link, _)| chains[link].link.main);
    let middle = main.map_or(filled / 2.0, |main| places[main]);
    let half = middle.max(filled - middle);
    let spread = ((node.size[1] / 2.0 - node.radius) / half).clamp(1.0, MOST_SPREAD);
    for (&(_, link, end), place) in ends.iter().zip(places) {
        chains[link].offsets[end] = spread * (place - middle);
    }
    slots[state].size[1] = slots[state].size[1].max(2.0 * half);
}

/// Where each layer begins and ends.
fn bands(slots: &[Slot]) -> Vec<Pair> {
    let mut bands: Vec<Pair> = Vec::new();
    for layer in layers(slots) {
        let rises = layer.iter().map(|&slot| &slots[slot]).flat_map(|slot| {
            let others = slot.neighbours.iter().map(|&(other, _)| &slots[other]);
            let behind = others.filter(|other| other.layer < slot.layer);
            behind.map(|other| (other.across - slot.across).abs())
        });
        let gap = GAP_PER_RISE * rises.fold(0.0, f64::max);
        let room = gap.clamp(BETWEEN_LAYERS.start, BETWEEN_LAYERS.end);
        let begin = bands.last().map_or(0.0, |band| band[1] + room);
        let extents = layer.iter().map(|&slot| slots[slot].size[0].max(slots[slot].aside[0]));
        bands.push([begin, begin + extents.fold(0.0, f64::max)]);
    }
    bands
}

struct Placed<'a> {
    nodes: &'a [Node],
    slots: Vec<Slot>,
    bands: Vec<Pair>,
}

impl Placed<'_> {
    fn centre(&self, slot: usize) -> Pair {
        let Slot { layer, across, .. } = self.slots[slot];
        [self.bands[layer][0].midpoint(self.bands[layer][1]), across]
    }

    /// A self-loop beside its state, which runs out to its label and back.
    fn self_loop(&self, link: &Link) -> Course {
        let ([along, across], size) = (self.centre(link.from), self.slots[link.from].size);
        let apart = 4.0 + 0.6 * link.width;
        let rim = across + reach([size[1], size[0]], self.nodes[link.from].radius, apart);
        let turn = across + size[1] / 2.0 + LOOP_LENGTH + link.label[1] / 2.0;
        let (there, home) = (along - apart, along + apart);
        let corners = vec![[there, rim], [there, turn], [home, turn], [home, rim]];
        Course { label: [along, turn], corners, sideways: true }
    }

    fn course(&self, chain: &Chain<'_>) -> Course {
        let (Chain { link, offsets, .. }, between) = (chain, chain.passage());
        let [rim, out] = self.end(link.from, between[0], offsets[0]);
        let [tip, back] = self.end(link.to, between[between.len() - 1], offsets[1]);
        let (from, to) = (self.slots[link.from].layer, self.slots[link.to].layer);
        let mut line = vec![rim, out];
        for &slot in between {
            let ([begin, end], [middle, across]) =
                (self.bands[self.slots[slot].layer], self.centre(slot));
            if from == to {
                // A link within one layer turns back under its label.
                let apart = (BETWEEN_ENDS / 2.0 + link.width / 2.0).copysign(back[1] - out[1]);
                let (there, home) = (across - apart, across + apart);
                line.extend([[begin, there], [middle, there], [middle, home], [begin, home]]);
            } else if from < to {
                line.extend([[begin, across], [end, across]]);
            } else {
                line.extend([[end, across], [begin, across]]);
            }
        }
        line.extend([back, tip]);
        Course { label: self.centre(chain.label), corners: line, sideways: false }
    }

    /// Where a link on its way to the slot `next` meets `state`, and where it leaves that layer.
    fn end(&self, state: usize, next: usize, offset: f64) -> [Pair; 2] {
        let (Slot { layer, size, .. }, [along, across]) = (&self.slots[state], self.centre(state));
        let reach = reach(*size, self.nodes[state].radius, offset);
        let ahead = self.slots[next].layer > *layer;
        let rim = if ahead { along + reach } else { along - reach };
        [[rim, across + offset], [self.bands[*layer][usize::from(ahead)], across + offset]]
    }
}

/// The distance along from the centre of a rounded box to its border, at an `offset` across.
fn reach(size: Pair, radius: f64, offset: f64) -> f64 {
    let on_curve = (offset.abs() - (size[1] / 2.0 - radius)).clamp(0.0, radius);
    size[0] / 2.0 - radius + (radius * radius - on_curve * on_curve).sqrt()
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn nothing_overlaps_or_sticks_out_and_the_main_path_is_straight() {
        for seed in 0..100 {
            let mut rng = crate::seed::stream(seed, b"layout  ", [0, 0]);
            let states = rng.random_range(1..20);
            let main = rng.random_range(0..states);
            let links: Vec<Link> = (1..states + rng.random_range(0..30))
                .map(|link| Link {
                    from: if link <= main {
                        link - 1
                    } else {
                        rng.random_range(0..link.min(states))
                    },
                    to: if link < states { link } else { rng.random_range(0..states) },
                    label: [rng.random_range(10.0..90.0), 18.0],
                    width: rng.random_range(1.0..7.0),
                    main: link <= main,
                })
                .collect();
            let nodes: Vec<Node> = (0..states)
                .map(|_| Node {
                    size: [(); 2].map(|()| rng.random_range(34.0..99.0)),
                    radius: 17.0,
                })
                .collect();
            let layout = layout(&nodes, &links);
            let labels = layout.courses.iter().zip(&links).map(|(c, l)| (c.label, l.label));
            let boxes: Vec<_> = layout.states.iter().copied().chain(labels).collect();
            for (index, (a, size)) in boxes.iter().enumerate() {
                let inside = |k: usize| {
                    a[k] - size[k] / 2.0 > -1e-6 && a[k] + size[k] / 2.0 < layout.size[k] + 1e-6
                };
                assert!(inside(0) && inside(1), "seed {seed}");
                for (b, other) in &boxes[..index] {
                    let apart = |k: usize| (a[k] - b[k]).abs() > (size[k] + other[k]) / 2.0;
                    assert!(apart(0) || apart(1), "seed {seed}");
                }
            }
            for (Course { corners: line, .. }, link) in layout.courses.iter().zip(&links) {
                for (end, state) in [(line[0], link.from), (line[line.len() - 1], link.to)] {
                    let (centre, size) = layout.states[state];
                    let beyond =
                        |k: usize| ((end[k] - centre[k]).abs() - size[k] / 2.0 + 17.0).max(0.0);
                    assert!((beyond(0).hypot(beyond(1)) - 17.0).abs() < 1e-6, "seed {seed}");
                }
                let is_straight =
                    line.iter().all(|at| (at[1] - layout.states[0].0[1]).abs() < 0.01);
                assert!(!link.main || is_straight && line[0][0] < line[1][0] + 1e-6, "seed {seed}");
            }
        }
    }
}
