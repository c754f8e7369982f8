//! A quick check of each family of public data, through the code of `cargo bench --bench accuracy`.
//!
//! A bound lies well below the measured figure and above what a weak learner reaches, so that
//! another seed passes and a broken learner fails. The figures themselves are in `docs/results.md`.

use std::ops::RangeBounds;
use std::path::Path;

use self::suite::{Report, Selection};
use crate::common::shared;

#[path = "../../benches/accuracy/suite/mod.rs"]
mod suite;

/// Some problems of one table.
struct Measured(Report);

/// Measures the `problems` of the table `name`. A family's name stands for its first table.
fn measure(name: &str, problems: &[&str]) -> Measured {
    let mut tables = suite::named(&[name.to_owned()]).unwrap();
    tables.truncate(1);
    let selection = Selection { tables, problems: problems.iter().map(|&it| it.into()).collect() };
    let mut report = None;
    selection.run(Path::new(&shared("data")), 1, |table| report = Some(table)).unwrap();
    Measured(report.unwrap())
}

impl Measured {
    #[track_caller]
    fn mean(&self, column: &str) -> f64 {
        self.0.total(column).unwrap_or_else(|| panic!("no figure for `{column}` in {}", self.0))
    }

    #[track_caller]
    fn has(&self, column: &str, bounds: impl RangeBounds<f64>) -> &Self {
        assert!(bounds.contains(&self.mean(column)), "`{column}` is out of bounds in {}", self.0);
        self
    }

    /// Checks that `column` exceeds that of a `peer` by `margin`, which may be negative.
    #[track_caller]
    fn leads(&self, column: &str, peer: &str, margin: f64) -> &Self {
        self.has(column, self.mean(peer) + margin..)
    }

    /// Checks that sure predictions are right, and that the model knows how well it does.
    #[track_caller]
    fn is_calibrated(&self) -> &Self {
        self.has("sure and right", 0.95..)
            .has("announced gap", ..0.08)
            .has("probability gap", ..0.08)
    }
}

#[test]
#[ignore = "needs ../shared"]
fn stamina_is_learned_where_edsm_and_n_grams_fail() {
    // Both are sparse. The first has two symbols, where a weaker search shows first.
    for problem in ["17", "31"] {
        measure("stamina", &[problem]).has("forest", 0.8..).is_calibrated();
    }
}

#[test]
#[ignore = "needs ../shared"]
fn stamina_is_learned_with_one_label_in_twenty_flipped() {
    measure("stamina/noisy", &["51", "71"]).has("forest", 0.9..);
}

#[test]
#[ignore = "needs ../shared"]
fn the_languages_of_mlregtest_are_learned() {
    let measured = measure("mlregtest", &["04.04.LT.2.1.4", "16.16.Zp.3.1.7"]);
    measured.has("forest", 0.95..).has("forest adv.", 0.85..).is_calibrated();
    measured.leads("forest", "logistic", 0.1);
}

#[test]
#[ignore = "needs ../shared"]
fn real_sequences_are_classified_about_as_well_as_by_linear_models() {
    measure("sequences", &["context", "unix"]).leads("forest", "logistic", -0.03).is_calibrated();
    measure("more-sequences", &["malapi", "osuleaf_sax"]).leads("forest", "SVM", -0.1);
}

#[test]
#[ignore = "needs ../shared"]
fn random_machines_are_found_from_large_and_from_sparse_samples() {
    measure("large", &["like_3"]).has("forest", 0.98..).is_calibrated();
    measure("sparse", &["32-2", "32-4"]).has("forest", 0.95..);
}

#[test]
#[ignore = "needs ../shared"]
fn spam_is_told_from_mail_and_unlabelled_mail_helps() {
    let measured = measure("pu1", &["pdfa"]);
    measured.leads("all labels", "naive Bayes", -0.02);
    measured.leads("10%, rest unlabelled", "10%, rest dropped", 0.01);
}

#[test]
#[ignore = "needs ../shared"]
fn the_perplexity_on_pautomac_is_close_to_its_minimum() {
    measure("pautomac", &["3"]).has("forest", 0.0..0.5).has("FlexFringe", 2.0..);
    measure("pautomac", &["24"]).has("forest", 0.0..0.4);
    measure("pautomac/particle", &["24"]).has("particle", 0.0..1.0);
}

#[test]
#[ignore = "needs ../shared"]
fn next_symbols_of_spice_are_ranked_as_well_as_by_n_grams() {
    measure("spice", &["4"]).leads("forest", "Kneser-Ney", 0.0);
}

#[test]
#[ignore = "needs ../shared"]
fn the_faults_of_hdfs_are_flagged_even_with_some_in_training() {
    let clean = measure("hdfs", &["hdfs"]);
    clean.has("F1", 0.95..).leads("F1", "F1 of new event or length", 0.0);
    clean.has("recall", 0.97..).has("false alarms", ..0.02);
    measure("hdfs/contaminated", &["hdfs"]).has("recall", 0.9..);
}

#[test]
#[ignore = "needs ../shared"]
fn the_faults_of_other_logs_are_flagged_even_with_some_in_training() {
    for (log, least_recall) in [("openstack", 0.9), ("receipt", 0.48)] {
        let clean = measure("anomalies", &[log]);
        clean.has("AUC", 0.95..).has("recall", least_recall..).has("false alarms", ..0.02);
        clean.leads("next event", "4-gram", 0.0);
        measure("anomalies/contaminated", &[log]).has("recall", least_recall..);
    }
    // Its normal traces have long bursts of new events too.
    measure("anomalies", &["bgl"]).has("AUC", 0.97..).has("recall", 0.3..);
}

#[test]
#[ignore = "needs ../shared"]
fn next_activities_are_foreseen_about_as_often_as_by_a_4_gram() {
    measure("timed", &["fines"]).leads("next event", "LightGBM", -0.04);
    measure("process", &["receipt.csv"]).leads("next event", "4-gram", -0.02);
}

#[test]
#[ignore = "needs ../shared"]
fn real_protocols_are_learned_with_honest_probabilities() {
    let noisy = measure("mealy", &["tls_openssl-50-noisy"]);
    noisy.leads("forest", "best of AALpy", 0.15).has("sure and right", 0.97..);
    let clean = measure("mealy", &["ssh_openssh-500-clean"]);
    clean.has("forest", 0.9..).has("training steps", 1.0..).has("sure and right", 0.97..);
    measure("machines", &["card_mastercard", "tls_nss"]).has("forest", 0.95..);
    measure("machines/probe", &["tls_nss", "tls_gnutls_server", "ssh_dropbear"])
        .has("ratio", ..0.2);
}

#[test]
#[ignore = "needs ../shared"]
fn the_further_sets_are_learned_too() {
    measure("further/mlregtest", &["04.03.TSL.2.1.3"]).has("forest", 0.95..);
    measure("further/sequences", &["pioneer"]).has("forest", 0.85..);
    measure("further/anomalies", &["bpic2013"]).has("AUC", 0.95..);
    measure("further/process", &["06_bpic2013_closed.xes"]).leads("next event", "4-gram", -0.06);
    measure("further/mealy", &["tls_nss-50-clean"]).has("forest", 0.75..);
}

#[test]
#[ignore = "needs ../shared"]
fn templates_group_the_lines_of_raw_logs_at_least_as_well_as_drain3() {
    for log in ["OpenSSH", "BGL"] {
        measure("raw", &[log]).leads("grouped exactly", "Drain3", 0.0);
    }
}
