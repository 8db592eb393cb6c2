//! Choosing columns and rows.

use voltrain_io::Rows;

use crate::{assert_says, names, read, take};

#[test]
fn names_match_loosely_unless_that_is_ambiguous() {
    let table = read("Drive In,ab,AB,v (V),v (V)\n1,2,3,4,5.5\n");
    assert_eq!(names(&table), ["Drive In", "ab", "AB", "v (V)#4", "v (V)#5"]);
    assert_eq!(take(&table, " drive in ,driveIn,ab,AB,4,v (V)#5").unwrap(), [1.0, 1.0, 2.0, 3.0, 4.0, 5.5]);
    assert_says(take(&table, "Ab"), &["`ab`, `AB`"]);
    assert_says(take(&table, "v"), &["`v (V)#4`, `v (V)#5`"]);
    for unknown in ["w", "0", "6", ""] {
        assert_says(take(&table, unknown), &["no column", "`Drive In`, `ab`"]);
    }
    assert_eq!(names(&read("\"\" (V) y\n1.5 2\n3.5 4\n")), ["(V)", "y"]);
    assert_says(table.select(&[""; 0]), &["no columns"]);
}

#[test]
fn take_cuts_rows_and_shares_columns() {
    let table = read("u,y,Ts\n1,5,0.5\n2,6,\n3,7,\n4,,\n");
    let both = table.select(&["y", "u"]).unwrap();
    let y = table.select(&["y"]).unwrap();
    let [first, second] = table.clone().take([&both, &y], "1:3".parse().unwrap()).unwrap();
    assert_eq!((first.rows, &first.values[..], first.column(1)), (2, &[6.0, 7.0, 2.0, 3.0][..], &[2.0, 3.0][..]));
    assert_eq!(second.values, [6.0, 7.0]);

    assert_says(table.clone().take([&y], "2:9".parse().unwrap()), &["--rows 2:9", "4 rows"]);
    assert_says(table.clone().take([&y], "4:".parse().unwrap()), &["--rows 4:"]);
    assert_says(take(&table, "u,Ts"), &["length 4", "length 1"]);
    let [gappy] = table.take([&y.allow_missing()], Rows::ALL).unwrap();
    assert!(gappy.values[3].is_nan());
    for bad in ["3", "3:3", "a:b", "-1:"] {
        assert_says(bad.parse::<Rows>(), &["A:B"]);
    }
}

#[test]
fn summaries_count_only_numbers() {
    let summaries = read("u (V),y\n,1\n2,1\nbad,1\n4,1\n6,1\n").summaries();
    let expected = serde_json::json!({
        "name": "u (V)", "rows": 3, "first": 2.0, "mean": 4.0, "min": 2.0, "max": 6.0, "missing": 2,
        "kind": "signal", "unit": "V", "problem": "line 4 (row 2): `bad` is not a number",
    });
    assert_eq!(serde_json::to_value(&summaries[0]).unwrap(), expected);
}
