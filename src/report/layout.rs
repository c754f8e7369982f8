//! Places states and labels in layers, after Sugiyama, Tagawa and Toda (1981).
//!
//! States fill the even layers, by their distance from the start, and labels the odd ones. An
//! arrow has a slot of its own in every layer that it crosses, and bends only between layers. So
//! nothing overlaps, and no arrow runs through a state or another's label.

use std::collections::VecDeque;

/// A place or a size: along the layers' order, and across it.
pub(super) type Pair = [f64; 2];

/// The room between two layers, which grows where arrows are steep, and between two slots.
const BETWEEN_LAYERS: std::ops::Range<f64> = 24.0..84.0;
const BETWEEN_SLOTS: f64 = 10.0;

/// The room between two arrows where they meet a state.
const BETWEEN_ENDS: f64 = 9.0;

const SWEEPS: usize = 24;

/// An arrow to be placed.
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) label: Pair,
}

pub(super) struct Layout {
    pub(super) size: Pair,
    /// The centre and the size of each state: a disc, drawn out across if many arrows meet it.
    pub(super) states: Vec<(Pair, Pair)>,
    /// For each link, the centre of its label and the corners of its line. The pieces between
    /// corners are straight within layers, and curves between them.
    pub(super) links: Vec<(Pair, Vec<Pair>)>,
}

#[derive(Clone)]
struct Slot {
    layer: usize,
    size: Pair,
    across: f64,
    neighbours: Vec<usize>,
}

/// Lays out states of at least these `radii`. State 0 is the start.
pub(super) fn layout(radii: &[f64], links: &[Link]) -> Layout {
    let slot = |layer, size| Slot { layer, size, across: 0.0, neighbours: Vec::new() };
    let depths = depths(radii.len(), links);
    let mut slots: Vec<Slot> = depths.iter().map(|depth| slot(2 * depth, [0.0; 2])).collect();
    let (mut chains, mut labels) = (Vec::new(), Vec::new());
    for link in links {
        let (from, to) = (slots[link.from].layer, slots[link.to].layer);
        // Only a link that goes back can span several layers.
        let crossed = if to < from { to + 1..from } else { from + 1..from + 2 };
        let mut chain = vec![link.from];
        labels.push(slots.len());
        for layer in crossed.rev() {
            let size = if chain.len() == 1 { link.label } else { [0.0; 2] };
            chain.push(slots.len());
            slots.push(slot(layer, size));
        }
        chain.push(link.to);
        for pair in chain.windows(2) {
            slots[pair[0]].neighbours.push(pair[1]);
            slots[pair[1]].neighbours.push(pair[0]);
        }
        chains.push(chain);
    }
    for (state, radius) in radii.iter().enumerate() {
        let Slot { layer, neighbours, .. } = &slots[state];
        let ahead = neighbours.iter().filter(|&&other| slots[other].layer > *layer).count();
        let ends = ahead.max(neighbours.len() - ahead) as f64;
        slots[state].size = [2.0 * radius, (2.0 * radius).max(BETWEEN_ENDS * (ends + 0.5))];
    }
    let breadth = arrange(&mut slots);

    // Where each layer begins and ends.
    let mut bands: Vec<Pair> = Vec::new();
    for layer in layers(&slots) {
        let rises = layer.iter().map(|&slot| &slots[slot]).flat_map(|slot| {
            let behind = slot
                .neighbours
                .iter()
                .map(|&other| &slots[other])
                .filter(|other| other.layer < slot.layer);
            behind.map(|other| (other.across - slot.across).abs())
        });
        let room =
            (0.4 * rises.fold(0.0, f64::max)).clamp(BETWEEN_LAYERS.start, BETWEEN_LAYERS.end);
        let begin = bands.last().map_or(0.0, |band| band[1] + room);
        let thickness = layer.iter().map(|&slot| slots[slot].size[0]).fold(0.0, f64::max);
        bands.push([begin, begin + thickness]);
    }
    let placed = Placed { slots, bands, chains };
    let state = |state| (placed.centre(state), placed.slots[state].size);
    let link = |(link, label)| (placed.centre(label), placed.line(link));
    Layout {
        size: [placed.bands.last().map_or(0.0, |band| band[1]), breadth],
        states: (0..radii.len()).map(state).collect(),
        links: labels.into_iter().enumerate().map(link).collect(),
    }
}

fn depths(states: usize, links: &[Link]) -> Vec<usize> {
    let mut depths = vec![None; states];
    let mut queue = VecDeque::from([(0, 0)]);
    while let Some((state, depth)) = queue.pop_front() {
        if depths[state].is_none() {
            depths[state] = Some(depth);
            queue.extend(links.iter().filter(|l| l.from == state).map(|l| (l.to, depth + 1)));
        }
    }
    depths.into_iter().map(|depth| depth.unwrap_or(0)).collect()
}

/// The slots of each layer, in their order.
fn layers(slots: &[Slot]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); slots.iter().map(|slot| slot.layer + 1).max().unwrap_or(0)];
    let mut order: Vec<usize> = (0..slots.len()).collect();
    order.sort_by(|&a, &b| slots[a].across.total_cmp(&slots[b].across));
    order.into_iter().for_each(|slot| layers[slots[slot].layer].push(slot));
    layers
}

/// Orders the slots for few crossings, then straightens the lines. Returns the breadth.
fn arrange(slots: &mut Vec<Slot>) -> f64 {
    let mut best = (usize::MAX, slots.clone());
    for sweep in 0..SWEEPS {
        let (mut layers, forward) = (layers(slots), sweep % 2 == 0);
        if !forward {
            layers.reverse();
        }
        for layer in layers {
            let behind = |slot: &Slot, other: &Slot| (other.layer < slot.layer) == forward;
            let mut wishes = wishes(slots, &layer, behind);
            wishes.sort_by(|a, b| a.1.total_cmp(&b.1));
            pack(slots, &wishes);
        }
        let crossings = crossings(slots);
        if crossings < best.0 {
            best = (crossings, slots.clone());
        }
    }
    *slots = best.1;
    let layers = layers(slots);
    for layer in (0..SWEEPS).flat_map(|_| &layers) {
        let wishes = wishes(slots, layer, |_, _| true);
        pack(slots, &wishes);
    }
    let low = slots.iter().map(|slot| slot.across - slot.size[1] / 2.0).fold(f64::MAX, f64::min);
    slots.iter_mut().for_each(|slot| slot.across -= low);
    slots.iter().map(|slot| slot.across + slot.size[1] / 2.0).fold(0.0, f64::max)
}

/// Each slot of `layer`, with the mean place of those of its neighbours that count.
fn wishes(
    slots: &[Slot],
    layer: &[usize],
    counts: impl Fn(&Slot, &Slot) -> bool,
) -> Vec<(usize, f64)> {
    let wish = |slot: &Slot| {
        let others = slot.neighbours.iter().map(|&other| &slots[other]);
        let places = others.filter(|other| counts(slot, other)).map(|other| other.across);
        crate::metrics::mean(places).unwrap_or(slot.across)
    };
    layer.iter().map(|&slot| (slot, wish(&slots[slot]))).collect()
}

/// Puts slots as near their wishes as their order and sizes allow, by pooling those that collide.
fn pack(slots: &mut [Slot], wishes: &[(usize, f64)]) {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    let mut filled = 0.0;
    for &(slot, wish) in wishes {
        let slot = &mut slots[slot];
        slot.across = filled + slot.size[1] / 2.0;
        filled += slot.size[1] + BETWEEN_SLOTS;
        let (mut shift, mut count) = (wish - slot.across, 1);
        while let Some((other, more)) = pools.pop_if(|pool| pool.0 > shift) {
            shift = (shift * count as f64 + other * more as f64) / (count + more) as f64;
            count += more;
        }
        pools.push((shift, count));
    }
    let shifts = pools.into_iter().flat_map(|(shift, count)| std::iter::repeat_n(shift, count));
    wishes.iter().zip(shifts).for_each(|(&(slot, _), shift)| slots[slot].across += shift);
}

fn crossings(slots: &[Slot]) -> usize {
    let in_layer = |layer: Vec<usize>| {
        let mut pieces = Vec::new();
        for slot in layer.into_iter().map(|slot| &slots[slot]) {
            let others = slot.neighbours.iter().map(|&other| &slots[other]);
            let ahead = others.filter(|other| other.layer > slot.layer);
            pieces.extend(ahead.map(|other| (slot.across, other.across)));
        }
        let crossed = |a: &(f64, f64)| pieces.iter().filter(|b| a.0 < b.0 && a.1 > b.1).count();
        pieces.iter().map(crossed).sum::<usize>()
    };
    layers(slots).into_iter().map(in_layer).sum()
}

struct Placed {
    slots: Vec<Slot>,
    bands: Vec<Pair>,
    /// For each link, its slots from state to state.
    chains: Vec<Vec<usize>>,
}

impl Placed {
    fn centre(&self, slot: usize) -> Pair {
        let Slot { layer, across, .. } = self.slots[slot];
        [self.bands[layer][0].midpoint(self.bands[layer][1]), across]
    }

    fn line(&self, link: usize) -> Vec<Pair> {
        let ([rim, out], [tip, back]) = (self.end(link, false), self.end(link, true));
        let chain = &self.chains[link];
        let (from, to) = (self.slots[chain[0]].layer, self.slots[chain[chain.len() - 1]].layer);
        let mut line = vec![rim, out];
        for &slot in &chain[1..chain.len() - 1] {
            let ([begin, end], [middle, across]) =
                (self.bands[self.slots[slot].layer], self.centre(slot));
            if from == to {
                // It turns round under its label.
                let apart = (BETWEEN_ENDS / 2.0).copysign(back[1] - out[1]);
                let (there, home) = (across - apart, across + apart);
                line.extend([[begin, there], [middle, there], [middle, home], [begin, home]]);
            } else if from < to {
                line.extend([[begin, across], [end, across]]);
            } else {
                line.extend([[end, across], [begin, across]]);
            }
        }
        line.extend([back, tip]);
        line
    }

    /// Where the head or the tail of `link` meets its state, and where it leaves that layer.
    fn end(&self, link: usize, head: bool) -> [Pair; 2] {
        let slots_at = |(link, head): (usize, bool)| match self.chains[link][..] {
            [.., next, state] if head => (state, &self.slots[next]),
            ref chain => (chain[0], &self.slots[chain[1]]),
        };
        let (state, next) = slots_at((link, head));
        let all = (0..self.chains.len()).flat_map(|link| [(link, false), (link, true)]);
        let mut ends: Vec<_> = all
            .filter(|&end| slots_at(end).0 == state && slots_at(end).1.layer == next.layer)
            .collect();
        ends.sort_by(|&a, &b| slots_at(a).1.across.total_cmp(&slots_at(b).1.across));
        let place = ends.iter().position(|&end| end == (link, head)).unwrap_or(0);
        let offset = BETWEEN_ENDS * (place as f64 - (ends.len() - 1) as f64 / 2.0);

        let (Slot { layer, size, .. }, [along, across]) = (&self.slots[state], self.centre(state));
        let on_curve = (offset.abs() - (size[1] - size[0]) / 2.0).max(0.0);
        let reach = (size[0] * size[0] / 4.0 - on_curve * on_curve).sqrt();
        let ahead = next.layer > *layer;
        let rim = if ahead { along + reach } else { along - reach };
        [[rim, across + offset], [self.bands[*layer][usize::from(ahead)], across + offset]]
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn nothing_overlaps_or_sticks_out_in_random_graphs() {
        for seed in 0..100 {
            let mut rng = crate::seed::stream(seed, b"layout  ", [0, 0]);
            let states = rng.random_range(1..20);
            let links: Vec<Link> = (1..states + rng.random_range(0..30))
                .map(|link| Link {
                    from: rng.random_range(0..link.min(states)),
                    to: if link < states { link } else { rng.random_range(0..states) },
                    label: [rng.random_range(10.0..90.0), 18.0],
                })
                .collect();
            let layout = layout(&vec![17.0; states], &links);
            let labels = layout.links.iter().zip(&links).map(|(placed, l)| (placed.0, l.label));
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
            for ((_, line), link) in layout.links.iter().zip(&links) {
                for (end, state) in [(line[0], link.from), (line[line.len() - 1], link.to)] {
                    let (centre, size) = layout.states[state];
                    let axis = (size[1] - size[0]) / 2.0;
                    let nearest = end[1].clamp(centre[1] - axis, centre[1] + axis);
                    let distance = (end[0] - centre[0]).hypot(end[1] - nearest);
                    assert!((distance - 17.0).abs() < 1e-6, "seed {seed}");
                }
            }
        }
    }
}
