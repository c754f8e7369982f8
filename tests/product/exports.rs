//! What other programs write: each is read right, or refused with advice that works.

use crate::common::Folder;
use crate::files::{error, read, read_with};
use crate::reading::assert_has;

const BY_CELL: [(&str, &str); 2] = [("trace-column", "steps"), ("label-column", "lost")];

fn refusal(text: &str, flags: &[(&str, &str)]) -> String {
    read_with("t", text, flags).unwrap_err().to_string()
}

/// A table with these `cells` in the column `steps`.
fn table(cells: &[&str]) -> String {
    let row = |cell: &&str| format!("\"{}\",x\n", cell.replace('"', "\"\""));
    "steps,lost\n".to_owned() + &String::from_iter(cells.iter().map(row))
}

#[test]
fn a_row_of_totals_or_units_is_no_trace() {
    let rows = "a b,1,20\nb,0,1.5\n";
    for (above, below, parts) in [
        ("", "Total,1,21.5\n", ["t:4:", "totals"]),
        ("", ",Yhteensä:,\"21,5\"\n,,\n", ["t:4:", "totals"]),
        (",-,ms\n", "", ["t:2:", "units"]),
        ("(text),[flag],(km/h)\n", "", ["t:2:", "units"]),
    ] {
        let text = format!("steps,lost,took\n{above}{rows}{below}");
        assert_has(&refusal(&text, &BY_CELL), &parts);
    }
    assert_has(&error("t", "id,symb,n\n1,a,2\n1,b,3\nTotal,,5\n"), &["t:4:", "totals"]);

    // Where such words are data.
    assert_eq!(read("t", "symb,id\nadd,1\nsum,1\nadd,2\nsum,2\n"), ["?: add sum", "?: add sum"]);
    assert_eq!(read_with("t", "steps,lost\n,-\na,+\n", &BY_CELL).unwrap(), ["-: ", "+: a"]);
    assert_eq!(read("t", "id,symb\na,b\n1,2\n"), ["?: b", "?: 2"]);
}

#[test]
fn a_rule_below_the_header_is_passed_over() {
    for text in ["| id | symb |\n|:--|---|\n| 1 | a |\n", "id,symb\n--,----\n1,a\n"] {
        assert_eq!(read("t", text), ["?: a"]);
    }
}

#[test]
fn a_list_in_a_cell_is_read_as_its_program_printed_it() {
    for cells in [
        ["['up', \"it's\"]", "['up']", "[]"],
        ["['up' 'it\\'s']", "['up']", ""],
        ["('up', \"it's\")", "('up',)", ""],
        ["[up,it's]", "[up]", "[]"],
        ["[ up it's]", "[up]", "[]"],
        ["{up,\"it's\"}", "{up}", "{}"],
        ["c(\"up\", \"it's\")", "up", ""],
    ] {
        for separator in ["", ","] {
            let flags = [BY_CELL[0], ("separator", separator)];
            let traces = read_with("t", table(&cells), &flags).unwrap();
            assert_eq!(traces, ["?: up it's", "?: up", "?: "], "{cells:?}");
        }
    }
    assert_has(&refusal(&table(&["[1 2 ... 8 9]"]), &BY_CELL), &["t:2:", "shortened"]);

    // Brackets as symbols, and as parts of them.
    assert_eq!(
        read_with("t", table(&["( a )", "[ ( ) ]"]), &BY_CELL).unwrap(),
        ["x: ( a )", "x: [ ( ) ]"]
    );
    let tokens = table(&["[go]", "[go] [stop]"]);
    assert_has(&refusal(&tokens, &BY_CELL), &["t:3:", "--separator ' '"]);
    let by_blanks = read_with("t", &tokens, &[BY_CELL[0], ("separator", " ")]).unwrap();
    assert_eq!(by_blanks, ["?: [go]", "?: [go] [stop]"]);

    let lines = "{\"steps\": []}\n{\"version\": 2}\n";
    assert_has(&refusal(lines, &BY_CELL[..1]), &["t:2:", "no `steps`"]);
}

#[test]
fn a_separator_is_never_learned_as_a_symbol_or_a_part_of_one() {
    let traces = [&["in", "get", "out"][..], &["in", "out"], &["in", "get", "get", "put"]];
    for glue in [", ", " -> ", " > ", " | ", "; ", ",", ";", "-", ">"] {
        let lines = traces.map(|trace| trace.join(glue));
        let mut files = vec![(table(&lines.each_ref().map(String::as_str)), BY_CELL[0])];
        files.extend(glue.contains(' ').then(|| (lines.join("\n"), ("format", "auto"))));
        for (text, flag) in files {
            assert_has(
                &refusal(&text, &[flag]),
                &[&format!("`{}` stands between", glue.trim()), "Set --separator"],
            );
            let read = read_with("t", &text, &[flag, ("separator", glue.trim())]).unwrap();
            assert_eq!(read, traces.map(|trace| format!("?: {}", trace.join(" "))));
        }
    }
    assert_has(&refusal(&table(&["ACGT", "GA", "TTG"]), &BY_CELL), &["one word", "none"]);
    assert_has(&error("t", "1 -1 2 3 -1 -2\n4 -1 -2\n2 -1 1 -1 -2\n"), &["--separator=-1"]);
    assert_eq!(read_with("t", "1 -1 2 -1 -2\n", &[("separator", "-1")]).unwrap(), ["?: 1 2 -2"]);
    assert_eq!(read("t", "a + b\na + a + b\nb + b\n").len(), 3);
}

#[test]
fn lines_with_more_than_symbols_on_them_are_named() {
    let lines = |line: &dyn Fn(usize, &str) -> String| {
        let traces = ["a b", "b b c", "c a a b"].into_iter().cycle().take(30);
        String::from_iter(traces.enumerate().map(|(row, trace)| line(row, trace) + "\n"))
    };
    let plain = lines(&|_, trace| trace.to_owned());
    for (text, seems) in [
        (lines(&|row, trace| format!("{} {trace}", row % 2)), "a label"),
        (lines(&|row, trace| format!("{trace} {}", row % 3 == 0)), "last word"),
        (lines(&|row, trace| format!("__label__{} {trace}", row % 3)), "a label"),
        (lines(&|row, trace| format!("job{row} {trace}")), "an id"),
        (lines(&|row, _| format!("{} {}", 900 + row / 10, 3 + row % 4)), "an id"),
        ("who what\nx up\nx down\ny up\ny down\n".into(), "a header"),
        (format!("Runs of May\n{plain}"), "a title"),
        (format!("a b\n# the second day\n{plain}"), "a comment"),
        ("{'id': 1, 'do': 'a'}\n".into(), "stands between"),
        ("brk(NULL) = 0x55\nclose(3)   = 0\nread(4, \"\", 9) = -1 EBADF\n".into(), "raw log"),
        ("level=info msg=up\n".repeat(3), "raw log"),
        (
            "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 9\n".into(),
            "a word of its own",
        ),
    ] {
        assert_has(&error("t", &text), &[seems, "--format lines"]);
        let as_lines = read_with("t", &text, &[("format", "lines")]).unwrap();
        assert_eq!(as_lines.len(), text.lines().count());
    }
    let wide = "t1,t2\na,b\nb,a\na,a\nb,b\n";
    assert_has(&refusal(wide, &[("separator", ",")]), &["a header"]);
    assert_eq!(read("t", lines(&|row, trace| format!("{} {trace} 1 0 a", row % 2))).len(), 30);
    assert_has(&error("t.tar", [&[b'a'; 256][..], b"\0ustar\0"].concat()), &["not UTF-8 text"]);
}

#[test]
fn a_mark_for_no_value_is_no_label_and_no_id() {
    for mark in ["NULL", "\\N", "nan", "#N/A"] {
        assert_eq!(read("t", format!("id,symb,type\n1,a,{mark}\n2,b,x\n")), ["?: a", "x: b"]);
        assert_has(&error("t", format!("id,symb\n1,a\n{mark},b\n")), &["t:3:", "the id is"]);
    }
    let from_python =
        r#"{"id": 1, "symb": "\\\"NaN", "type": NaN, "range": [-Infinity, Infinity]}"#;
    assert_eq!(read("t", from_python), ["?: \\\"NaN"]);
    assert_has(&error("t", "id,symb\n1.23457E+17,a\n"), &["t:2:", "rounded"]);
}

#[test]
fn rows_whose_order_is_the_same_however_their_dates_are_read_are_sorted() {
    let log = |[one, other]: [&str; 2]| format!("id,symb,at\n1,a,{one}\n1,b,{other}\n");
    for times in [["25/12/2030", "24/12/2030"], ["1/2/30 1:05 PM", "1/2/30 11:00 AM"]] {
        assert_eq!(read("t", log(times)), ["?: b a"]);
        assert_eq!(read("t", log([times[1], times[0]])), ["?: a b"]);
    }
    assert_eq!(read("t", log(["31.12.99 23:59", "01.01.00 00:00"])), ["?: a b"]);
    assert_eq!(read("t", "id,symb,created_at\n1,a,9\n1,b,8\n"), ["?: b a"]);
}

#[test]
fn a_file_with_fewer_traces_than_its_header_counts_is_pointed_out() {
    let folder = Folder::new();
    for (count, is_short) in [(50, true), (2, false)] {
        folder.write("t", format!("{count} 2\n1 1 a\n0 1 b\n"));
        let said = folder.ok("learn t --heuristic-name evidence_driven").stderr;
        assert_eq!(said.contains("cut short"), is_short, "{said}");
    }
}
