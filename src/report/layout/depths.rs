//! How far from the start each state is drawn.

use std::collections::VecDeque;

use super::Link;

/// A drawing may get this deep so that more arrows point ahead, or [`SLACK`] deeper than it must.
const DEEP: usize = 8;
const SLACK: usize = 3;

/// The main path and the shortest routes off it point ahead. So does each other link in turn,
/// unless it closes a cycle of those that do, or makes the drawing too deep.
pub(super) fn of(states: usize, links: &[Link]) -> Vec<usize> {
    let mut found = vec![None; states];
    let mut ahead = vec![Vec::new(); states];
    found[0] = Some(0);
    for only_main in [true, false] {
        let mut queue: VecDeque<_> = (0..states).filter_map(|s| Some((s, found[s]?))).collect();
        while let Some((state, depth)) = queue.pop_front() {
            for link in links.iter().filter(|link| link.from == state && (link.main || !only_main))
            {
                if found[link.to].is_none() {
                    found[link.to] = Some(depth + 1);
                    ahead[state].push(link.to);
                    queue.push_back((link.to, depth + 1));
                }
            }
        }
    }
    let mut depths: Vec<usize> = found.into_iter().map(|depth| depth.unwrap_or(0)).collect();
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
