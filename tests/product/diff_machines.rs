//! `diff` on Mealy machines and classifiers, and dot files as models.

use mergeforest::diff::{Change, Difference, Side, diff};
use mergeforest::files::Text;
use mergeforest::generate::Runs;
use mergeforest::{Model, Sample, Settings, learn, mealy_dot};
use proptest::prelude::*;
use rand::{Rng, SeedableRng};

use crate::common::{Folder, column, shared};

/// For each state, the target and the output of the inputs `0` and `1`.
type Table = Vec<[(usize, u8); 2]>;

fn dot(table: &Table) -> String {
    let row = |(from, row): (usize, &[(usize, u8); 2])| {
        let edge = |input: usize| {
            format!("s{from} -> s{} [label=\"{input}/o{}\"];\n", row[input].0, row[input].1)
        };
        edge(0) + &edge(1)
    };
    format!(
        "// A machine\ndigraph g {{\n{}}}\n",
        String::from_iter(table.iter().enumerate().map(row))
    )
}

fn machine(table: &Table) -> Model {
    Model::parse(&Text::new("m.dot", &dot(table))).unwrap()
}

fn given(model: &Model) -> Side {
    Side::Model { name: "model".to_owned(), model: model.clone() }
}

fn tests(model: &Model, train: usize, noise: f64, seed: u64) -> Side {
    let [sample, _] =
        Runs { train, test: 0, lengths: 5..=25, noise }.generate(model, seed).unwrap();
    Side::Traces(sample)
}

fn quick() -> Settings {
    let mut settings = Settings::default();
    (settings.run.threads, settings.learner.effort) = (1, 0.1);
    settings
}

fn differences(sides: [Side; 2]) -> Vec<Difference> {
    diff(&sides, &quick(), false, &()).unwrap().differences
}

fn last_output<'a>(model: &'a Model, word: &[String]) -> &'a str {
    let (word, machine) =
        (Vec::from_iter(word.iter().map(|it| model.symbol(it))), model.representative());
    let (last, before) = word.split_last().unwrap();
    model
        .outputs()
        .name(machine.edge(machine.run(before).unwrap(), *last).unwrap().output.unwrap().0)
}

fn is_real(row: &Difference, models: [&Model; 2]) -> bool {
    let word = Vec::from_iter(row.after.iter().chain(&row.event).cloned());
    row.a != row.b && models.map(|it| Some(last_output(it, &word))) == [row.a.name(), row.b.name()]
}

/// A lock that opens after `1 1 0 1`, and whose fourth state answers `0` with this output.
fn lock(output: u8) -> Table {
    vec![
        [(0, 0), (1, 1)],
        [(0, 0), (2, 2)],
        [(3, 1), (2, 0)],
        [(0, output), (4, 3)],
        [(0, 2), (4, 4)],
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn between_dot_files_the_first_witness_is_a_shortest_one(
        a in prop::collection::vec([(0..4usize, 0..2u8), (0..4usize, 0..2u8)], 4),
        (state, input, edge) in (0..4usize, 0..2usize, (0..4usize, 0..2u8)),
    ) {
        let mut b = a.clone();
        b[state][input] = edge;
        let models = [&machine(&a), &machine(&b)];
        // Machines of four states that differ do so within seven inputs.
        let differs = |length: &usize| (0..1 << length).any(|bits: u32| {
            let word = Vec::from_iter((0..*length).map(|at| (bits >> at & 1).to_string()));
            last_output(models[0], &word) != last_output(models[1], &word)
        });
        let rows = differences(models.map(given));
        prop_assert_eq!(rows.first().map(|row| row.after.len() + 1), (1..=7).find(differs));
        prop_assert!(rows.iter().all(|it| is_real(it, models) && it.observed && it.p_value.is_none()));
    }
}

#[test]
fn each_changed_transition_is_one_row_even_behind_another() {
    let mut changed = lock(7);
    changed[0][1].1 = 8;
    let rows = differences([given(&machine(&lock(0))), given(&machine(&changed))]);
    let words = rows.iter().map(|it| it.after.concat() + it.event.as_ref().unwrap());
    assert_eq!(Vec::from_iter(words), ["1", "1100"]);
}

#[test]
fn tests_of_two_machines_give_the_real_difference_and_tests_of_one_give_none() {
    let [old, new] = [0, 7].map(|output| machine(&lock(output)));
    for noise in [0.0, 0.03] {
        let rows = differences([tests(&old, 100, noise, 1), tests(&new, 100, noise, 2)]);
        let observed = Vec::from_iter(rows.iter().filter(|it| it.observed));
        assert!(
            matches!(observed[..], [row] if row.after.len() == 3 && is_real(row, [&old, &new])),
            "{rows:#?}"
        );
        assert!(rows[0].p_value.unwrap() < 0.01 && rows[0].examples.iter().all(Option::is_some));
        for (seed, count) in [(3, 100), (5, 8)] {
            assert_eq!(differences([seed, seed + 1].map(|it| tests(&old, count, noise, it))), []);
            assert_eq!(differences([given(&old), tests(&old, 100, noise, seed)]), []);
        }
    }
}

#[test]
fn a_specification_is_checked_against_traces_and_serves_as_a_model() {
    let folder = Folder::new();
    let good = "1/o1 1/o2 0/o1 0/o0\n0/o0 1/o1 0/o0\n".repeat(20);
    folder.write("lock.dot", dot(&lock(0))).write("good.txt", &good);
    folder.write("bad.txt", good + "0/o0 0/o0 1/o1 1/o2 1/o9\n").write("log.txt", "a b\n");
    assert!(folder.ok("diff lock.dot good.txt --check").stdout.contains("specification: 0 of 40"));
    let bad = folder.run("diff lock.dot bad.txt --check --report r.html", "");
    assert!(
        bad.code == Some(3) && bad.stdout.contains("`o9`") && bad.stdout.contains("line 41"),
        "{}",
        bad.stdout
    );
    assert!(folder.read("r.html").contains("B: o9"));

    let conforms = column(&folder.ok("predict lock.dot bad.txt").stdout, "conforms");
    assert_eq!(conforms.concat(), "1".repeat(40) + "0");
    assert!(folder.ok("evaluate lock.dot good.txt").stdout.contains("1.0000"));

    folder.write(
        "more.dot",
        dot(&lock(0)).replace('}', "s0 -> s0 [label=\"2/x\"]; s1 -> s1 [label=\"2/y\"] }"),
    );
    let more = folder.ok("diff lock.dot more.dot").stdout;
    assert!(more.starts_with("1 difference") && more.contains("`2` is new"), "{more}");

    folder.write("log.csv", "id,symb\n1,0\n").ok("learn log.txt --outputfile m");
    folder.fails(
        "diff lock.dot log.csv",
        1,
        &["is a Mealy machine", "without outputs", "--output-column"],
    );
    folder.fails("diff m.final.dot lock.dot", 1, &["a drawing", ".json"]);
}

/// Random words, of which those whose number of `a` leaves this `rest` by 3 have the label `yes`.
fn counting(rests: &[usize], noise: f64, seed: u64) -> Sample {
    let (mut sample, rng) = (Sample::default(), &mut rand_chacha::ChaCha8Rng::seed_from_u64(seed));
    for _ in 0..400 {
        let word = Vec::from_iter(
            (0..rng.random_range(1..14)).map(|_| ["a", "b"][rng.random_range(0..2)]),
        );
        let is_yes = rests.contains(&(word.iter().filter(|&&it| it == "a").count() % 3));
        sample
            .push(Some(if is_yes != rng.random_bool(noise) { "yes" } else { "no" }), word)
            .unwrap();
    }
    sample
}

#[test]
fn classifiers_differ_on_a_shortest_trace_and_noisy_labels_of_one_source_do_not() {
    let samples = [counting(&[0], 0.0, 1), counting(&[0, 2], 0.0, 2)];
    let models = samples.each_ref().map(|it| given(&learn(it, &quick(), &()).unwrap().model));
    let mixed = [models[0].clone(), Side::Traces(samples[1].clone())];
    for sides in [samples.map(Side::Traces), models, mixed] {
        let row = &differences(sides)[0];
        assert_eq!((row.kind, row.after.concat(), &row.event), (Change::Label, "aa".into(), &None));
        assert!(row.observed && [row.a.name(), row.b.name()] == [Some("no"), Some("yes")]);
    }
    assert_eq!(differences([3, 4].map(|seed| Side::Traces(counting(&[0], 0.3, seed)))), []);
}

#[test]
#[ignore = "needs ../shared"]
fn tests_of_two_releases_of_openssl_show_the_early_change_of_cipher() {
    let [old, new] = ["g", "j"].map(|it| {
        mealy_dot::read(shared(&format!("data/machines/tls_openssl_1.0.1{it}.dot"))).unwrap()
    });
    let rows = differences([tests(&old, 500, 0.0, 1), tests(&new, 500, 0.0, 2)]);
    let exact = differences([given(&old), given(&new)]);
    assert_eq!(
        (&rows[0].after, &rows[0].event, rows[0].observed),
        (&exact[0].after, &exact[0].event, true)
    );
    assert!(rows.iter().all(|it| !it.observed || is_real(it, [&old, &new])));
}
