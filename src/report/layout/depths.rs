//! How far from the start each state is drawn.

use super::Link;
use crate::automaton::graph::shortest_paths;

/// A drawing may get this deep so that more arrows point ahead, or [`SLACK`] deeper than it must.
const DEEP: usize = 8;
const SLACK: usize = 3;

/// The main path and the shortest routes off it point ahead. So does each other link in turn,
/// unless it closes a cycle of those that do, or makes the drawing too deep.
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
    let deepest = depths.iter().map(|depth| depth + SLACK).fold(DEEP, usize::max);
    for link in links {
        if let Some(pushed) = pushed(&depths, &ahead, link, deepest) {
            depths = pushed;
            ahead[link.from].push(link.to);
        }
    }
    depths
}

/// The depths after the target of `link`, and all that is ahead of it, has moved past its source.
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
