//! The 32-bit ids that index the crate's flat tables.

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The id of position `index`, which the [`limits`](crate::limits) keep within 32 bits.
            #[inline]
            pub(crate) fn new(index: usize) -> Self {
                debug_assert!(u32::try_from(index).is_ok());
                Self(index as u32)
            }

            /// The position that this id stands for.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id! {
    /// A symbol, by its position in an alphabet.
    Symbol
}

id! {
    /// A trace's label, by its position in a list of labels.
    Label
}

id! {
    /// What a Mealy machine answers to a symbol, by its position in a list of outputs.
    Output
}

id! {
    /// A state of an automaton or a node of a prefix tree.
    StateId
}

impl Symbol {
    /// Stands for any symbol that a model has not seen. No transition has it.
    pub const UNKNOWN: Self = Self(u32::MAX);
}

impl StateId {
    /// The start state.
    pub const ROOT: Self = Self(0);
}
