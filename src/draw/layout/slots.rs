//! The order and the places of the slots within each layer.

use super::Pair;

const BETWEEN_SLOTS: f64 = 12.0;

/// The iterations of each heuristic. They are fixed, which bounds the time of a layout.
const ORDERING_SWEEPS: usize = 16;
const STRAIGHTENING_SWEEPS: usize = 60;
const ALIGNING_SWEEPS: usize = 3;

/// The weight of a pinned slot, which is large enough that other slots cannot move it.
const PINNED: f64 = 1e9;

/// The space that a state, a label or a passing arrow takes in one layer.
#[derive(Clone)]
pub(super) struct Slot {
    pub(super) layer: usize,
    pub(super) size: Pair,
    pub(super) across: f64,
    /// The space that it keeps free beside itself, for a self-loop.
    pub(super) aside: Pair,
    /// The slots that it is joined to, and the width of each line.
    pub(super) neighbours: Vec<(usize, f64)>,
    /// Whether it is on the main path.
    pub(super) pinned: bool,
}

impl Slot {
    pub(super) fn new(layer: usize, size: Pair) -> Self {
        Self { layer, size, across: 0.0, aside: [0.0; 2], neighbours: Vec::new(), pinned: false }
    }

    /// Where it begins and ends, across.
    fn span(&self) -> Pair {
        [self.across - self.size[1] / 2.0, self.across + self.size[1] / 2.0 + self.aside[1]]
    }
}

/// The slots of each layer, in their order.
pub(super) fn layers(slots: &[Slot]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); slots.iter().map(|slot| slot.layer + 1).max().unwrap_or(0)];
    let mut order: Vec<usize> = (0..slots.len()).collect();
    order.sort_by(|&a, &b| slots[a].across.total_cmp(&slots[b].across));
    order.into_iter().for_each(|slot| layers[slots[slot].layer].push(slot));
    layers
}

/// Orders the slots to reduce crossings, especially of wide lines. Each sweep sorts the layers by
/// the barycentre of each slot's neighbours, and then swaps adjacent slots.
pub(super) fn order(slots: &mut [Slot]) {
    let places = |slots: &[Slot]| slots.iter().map(|slot| slot.across).collect::<Vec<_>>();
    let mut best = (f64::INFINITY, places(slots));
    for sweep in 0..ORDERING_SWEEPS {
        let (mut layers, forward) = (layers(slots), sweep % 2 == 0);
        if !forward {
            layers.reverse();
        }
        for layer in &mut layers {
            let behind = |slot: &Slot, other: &Slot| (other.layer < slot.layer) == forward;
            let mut wishes = wishes(slots, layer, behind);
            wishes.sort_by(|a, b| a.place.total_cmp(&b.place));
            pack(slots, &wishes);
            *layer = wishes.iter().map(|wish| wish.slot).collect();
        }
        // Swaps that gain nothing at once let a long arrow change sides, a layer at a time.
        layers.iter_mut().for_each(|layer| swap_neighbours(slots, layer, sweep % 4 >= 2));
        let crossings = layers.iter().map(|layer| crossings(slots, layer)).sum();
        if crossings < best.0 {
            best = (crossings, places(slots));
        }
    }
    slots.iter_mut().zip(best.1).for_each(|(slot, across)| slot.across = across);
}

fn swap_neighbours(slots: &mut [Slot], layer: &mut [usize], on_ties: bool) {
    for at in 1..layer.len() {
        let (a, b) = (layer[at - 1], layer[at]);
        let [now, swapped] =
            [[a, b], [b, a]].map(|[a, b]| crossed(slots, a, b, false) + crossed(slots, a, b, true));
        if swapped < now || (on_ties && now > 0.0 && swapped == now) {
            (slots[a].across, slots[b].across) = (slots[b].across, slots[a].across);
            layer.swap(at - 1, at);
        }
    }
}

/// The crossings between the lines on one side of two slots, if `first` comes before `second`.
/// Each crossing is weighted by the product of the widths of its lines.
fn crossed(slots: &[Slot], first: usize, second: usize, ahead: bool) -> f64 {
    let lines = |slot: usize| {
        let all = slots[slot].neighbours.iter().map(|&(other, width)| (&slots[other], width));
        all.filter(move |(other, _)| (other.layer > slots[slot].layer) == ahead)
    };
    let crossing = |(a, width): (&Slot, f64)| {
        width * lines(second).filter(|(b, _)| a.across > b.across).map(|line| line.1).sum::<f64>()
    };
    lines(first).map(crossing).sum()
}

/// The weighted crossings between `layer` and the next layer.
fn crossings(slots: &[Slot], layer: &[usize]) -> f64 {
    let with_later = |(at, &first): (usize, &usize)| {
        layer[at + 1..].iter().map(|&second| crossed(slots, first, second, true)).sum::<f64>()
    };
    layer.iter().enumerate().map(with_later).sum()
}

/// Straightens the lines without changing the order of the slots, and returns the breadth. Each of
/// `passages` holds the slots of one link, which are aligned where there is room.
pub(super) fn straighten(slots: &mut [Slot], passages: &[&[usize]]) -> f64 {
    let layers = layers(slots);
    for layer in (0..STRAIGHTENING_SWEEPS).flat_map(|_| &layers) {
        let mut wishes = wishes(slots, layer, |_, _| true);
        for wish in wishes.iter_mut().filter(|wish| slots[wish.slot].pinned) {
            (wish.place, wish.weight) = (0.0, PINNED);
        }
        pack(slots, &wishes);
    }
    let mut beside = vec![[None; 2]; slots.len()];
    for &[first, second] in layers.iter().flat_map(|layer| layer.array_windows()) {
        (beside[first][1], beside[second][0]) = (Some(second), Some(first));
    }
    // Outer passages are aligned first, which makes room for the inner ones.
    let mut passages: Vec<_> = passages.iter().filter(|run| !slots[run[0]].pinned).collect();
    let middle = slots[0].across;
    let distance =
        |run: &[usize]| run.iter().map(|&s| (slots[s].across - middle).abs() as u64).max();
    passages.sort_by_cached_key(|run| std::cmp::Reverse(distance(run)));
    for passage in (0..ALIGNING_SWEEPS).flat_map(|_| &passages) {
        align(slots, &beside, passage);
    }
    let low = slots.iter().map(|slot| slot.span()[0]).fold(f64::MAX, f64::min);
    slots.iter_mut().for_each(|slot| slot.across -= low);
    slots.iter().map(|slot| slot.span()[1]).fold(0.0, f64::max)
}

/// Aligns the longest runs of `passage` for which the slots `beside` them leave room.
fn align(slots: &mut [Slot], beside: &[[Option<usize>; 2]], mut passage: &[usize]) {
    while !passage.is_empty() {
        let (mut low, mut high, mut count) = (f64::MIN, f64::MAX, 0);
        for &slot in passage {
            let ([before, after], room) = (beside[slot], slots[slot].size[1] / 2.0 + BETWEEN_SLOTS);
            let least = before.map_or(low, |other| low.max(slots[other].span()[1] + room));
            let most = after.map_or(high, |other| high.min(slots[other].span()[0] - room));
            // A slot that is packed tight may lack its own room by a rounding error.
            if count > 0 && least > most + 1e-6 {
                break;
            }
            (low, high, count) = (least, most, count + 1);
        }
        let (run, rest) = passage.split_at(count);
        let mean = run.iter().map(|&slot| slots[slot].across).sum::<f64>() / count as f64;
        run.iter().for_each(|&slot| slots[slot].across = mean.max(low).min(high));
        passage = rest;
    }
}

/// The position that a slot would take if no other were in the way.
struct Wish {
    slot: usize,
    place: f64,
    weight: f64,
}

/// For each slot of `layer`, the barycentre of the neighbours that `counts` accepts.
fn wishes(slots: &[Slot], layer: &[usize], counts: impl Fn(&Slot, &Slot) -> bool) -> Vec<Wish> {
    let wish = |&slot: &usize| {
        let (mut sum, mut weight) = (0.0, 0.0);
        for &(other, width) in &slots[slot].neighbours {
            if counts(&slots[slot], &slots[other]) {
                (sum, weight) = (sum + width * slots[other].across, weight + width);
            }
        }
        let place = if weight > 0.0 { sum / weight } else { slots[slot].across };
        Wish { slot, place, weight: weight.max(1.0) }
    };
    layer.iter().map(wish).collect()
}

/// Puts slots as near their wishes as their order and sizes allow, by the pool-adjacent-violators
/// algorithm of isotonic regression.
fn pack(slots: &mut [Slot], wishes: &[Wish]) {
    // The shift, the weight and the number of slots of each pool.
    let mut pools: Vec<(f64, f64, usize)> = Vec::new();
    let mut filled = 0.0;
    for wish in wishes {
        let slot = &mut slots[wish.slot];
        slot.across = filled + slot.size[1] / 2.0;
        filled = slot.span()[1] + BETWEEN_SLOTS;
        let (mut shift, mut weight, mut count) = (wish.place - slot.across, wish.weight, 1);
        while let Some(other) = pools.pop_if(|pool| pool.0 > shift) {
            shift = (shift * weight + other.0 * other.1) / (weight + other.1);
            (weight, count) = (weight + other.1, count + other.2);
        }
        pools.push((shift, weight, count));
    }
    let shifts = pools.into_iter().flat_map(|(shift, _, count)| std::iter::repeat_n(shift, count));
    wishes.iter().zip(shifts).for_each(|(wish, shift)| slots[wish.slot].across += shift);
}
