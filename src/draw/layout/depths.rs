//! Assigns each state a depth: its distance from the start in the drawing.

use super::Link;
use crate::automaton::graph::shortest_paths;

/// To make more arrows point forward, a drawing may grow to `FREE_DEPTH`, or to `SLACK` more than
/// its least possible depth. Beyond that, the length costs more than the backward arrows do.
const FREE_DEPTH: usize = 8;
const SLACK: usize = 3;

/// The main path and the shortest paths that branch off it point forward. Each other link is then
/// made to point forward, unless that closes a cycle of forward links or exceeds the allowed depth.
pub(super) fn of(states: usize, links: &[Link]) -> Vec<usize> {
    let (mut depths, mut ahead) = (vec![0; states], vec![Vec::new(); states]);
    let leaving = |state| {
        let own = links.iter().filter(move |link| link.from == state);
        own.map(|link| ((), link.to, if link.main { 0.0 } else { 1.0 }))
    };
    for (state, entry) in shortest_paths(states, [(0, 0.0)], leaving) {
        if let Some((source, ())) = entry {
            depths[state] = depths[source] + 1;
            ahead[source].push(state);
        }
    }
    let deepest = depths.iter().map(|depth| depth + SLACK).fold(FREE_DEPTH, usize::max);
    for link in links {
        if let Some(pushed) = pushed(&depths, &ahead, link, deepest) {
            depths = pushed;
            ahead[link.from].push(link.to);
        }
    }
    depths
}

/// The depths after moving the target of `link`, and its forward successors, past its source.
fn pushed(
    depths: &[usize],
    ahead: &[Vec<usize>],
    link: &Link,
    deepest: usize,
) -> Option<Vec<usize>> {
    let mut depths = depths.to_vec();
    let mut pending = vec![(link.to, depths[link.from] + 1)];
    while let Some((state, least)) = pending.pop() {
        if state == link.from || least > deepest {
            return None;
        } else if depths[state] < least {
            depths[state] = least;
            pending.extend(ahead[state].iter().map(|&next| (next, least + 1)));
        }
    }
    Some(depths)
}
