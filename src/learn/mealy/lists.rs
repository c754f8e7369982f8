//! Doubly linked lists that share a fixed set of items.

const NONE: u32 = u32::MAX;

/// Each item is in at most one list, and moves to another in constant time.
#[derive(Clone)]
pub(super) struct Lists {
    firsts: Vec<u32>,
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    list: u32,
    before: u32,
    after: u32,
}

impl Lists {
    pub(super) fn new(items: usize) -> Self {
        Self {
            firsts: Vec::new(),
            links: vec![Link { list: NONE, before: NONE, after: NONE }; items],
        }
    }

    /// Makes `item` the first of `list`.
    pub(super) fn put(&mut self, item: u32, list: usize) {
        let old = self.links[item as usize];
        match self.links.get_mut(old.before as usize) {
            Some(before) => before.after = old.after,
            None if old.list != NONE => self.firsts[old.list as usize] = old.after,
            None => {}
        }
        if let Some(after) = self.links.get_mut(old.after as usize) {
            after.before = old.before;
        }
        self.firsts.resize(self.firsts.len().max(list + 1), NONE);
        let after = std::mem::replace(&mut self.firsts[list], item);
        if let Some(after) = self.links.get_mut(after as usize) {
            after.before = item;
        }
        self.links[item as usize] = Link { list: list as u32, before: NONE, after };
    }

    pub(super) fn first(&self, list: usize) -> Option<u32> {
        self.firsts.get(list).copied().filter(|&item| item != NONE)
    }

    pub(super) fn after(&self, item: u32) -> Option<u32> {
        Some(self.links[item as usize].after).filter(|&item| item != NONE)
    }
}
