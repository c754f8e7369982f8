//! What a sample keeps of its file besides symbols and labels.

/// The part of a sample that only a file gives. Parts of the sample share it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Provenance {
    /// Set if the file marks an attribute as splittable, which FlexFringe would split states on.
    pub(crate) splittable: bool,
    /// If they were asked for, the attributes and free data after each event's symbol.
    pub(crate) data: Texts,
}

/// A list of strings in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(crate) fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    /// The string at `index`, which is empty past the end.
    pub(crate) fn get(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        &self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }
}
