//! Random streams that depend on what they are for, never on which thread asks or when.

use rand::{Rng as _, SeedableRng};

/// The generator behind every random choice. Its output is the same on all platforms.
pub(crate) type Rng = rand_chacha::ChaCha8Rng;

/// The stream of `seed` for one `purpose` and the item at `place`, such as a member and a round.
pub(crate) fn stream(seed: u64, purpose: &[u8; 8], place: [u64; 2]) -> Rng {
    let parts = [seed.to_le_bytes(), *purpose, place[0].to_le_bytes(), place[1].to_le_bytes()];
    let mut key = [0; 32];
    key.copy_from_slice(parts.as_flattened());
    Rng::from_seed(key)
}

/// A generator that is several times as fast, for a loop that does little but draw.
pub(crate) type QuickRng = rand_xoshiro::Xoshiro256PlusPlus;

/// As [`stream`], for such a loop.
pub(crate) fn quick_stream(seed: u64, purpose: &[u8; 8], place: [u64; 2]) -> QuickRng {
    QuickRng::from_rng(&mut stream(seed, purpose, place))
}

/// The first of `items`, and each other one with a chance of `1 / stride`. They are drawn at
/// random, since a fixed stride could pick only one of several kinds of trace that alternate in a
/// log.
pub(crate) fn thinned<T>(items: impl Iterator<Item = T>, stride: usize) -> impl Iterator<Item = T> {
    let mut rng = stream(1, b"thinned ", [0, 0]);
    let kept = items
        .enumerate()
        .filter(move |(at, _)| *at == 0 || rng.random_range(0..stride.max(1)) == 0);
    kept.map(|(_, item)| item)
}
