//! The area under the ROC curve.

/// The chance that a random positive case scores above a random negative one, a tie counting
/// half. Each case is its score and whether it is positive. Both kinds must occur.
pub fn auc(cases: impl IntoIterator<Item = (f64, bool)>) -> Option<f64> {
    // Adding zero makes the two zeros one, which `total_cmp` would tell apart.
    let mut cases: Vec<_> = cases.into_iter().map(|(score, kind)| (score + 0.0, kind)).collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let positive = tied.iter().filter(|case| case.1).count() as f64;
        let negative = tied.len() as f64 - positive;
        wins += positive * (negatives + negative / 2.0);
        positives += positive;
        negatives += negative;
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}
