//! The times of rows.

use voltrain_io::{Rows, Table, Times};

use crate::read;

pub fn times(table: &Table, name: &str, rows: Rows) -> Option<Times> {
    table.times(&table.select(&[name]).unwrap(), rows)
}

fn steps(times: &Times) -> Vec<f64> {
    times.values.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn time_columns_are_in_seconds_and_counters_are_not() {
    let file = |name: &str| format!("{name},u\n") + &(0..12).map(|n| format!("{},0.5\n", 250 * n)).collect::<String>();
    let rows = "2:5".parse().unwrap();
    for (name, first, in_seconds) in [
        ("time", 500.0, true),
        ("Time (ms)", 0.5, true),
        ("t_ms", 0.5, true),
        ("elapsed [min]", 30_000.0, true),
        ("sample", 500.0, false),
        ("time (samples)", 500.0, false),
        ("", 500.0, false),
    ] {
        let times = times(&read(file(name)), "u", rows).unwrap();
        assert_eq!((times.values, times.in_seconds), (vec![first, 1.5 * first, 2.0 * first], in_seconds), "{name}");
    }
    assert_eq!(times(&read("u,y\n1,2\n5,3\n2,2\n"), "u", Rows::ALL), None);
    assert_eq!(times(&read("index,t,u\n0,0,1\n1,0.5,3\n2,1,2\n"), "u", Rows::ALL).unwrap().name, "t");
}

#[test]
fn a_rising_signal_is_not_taken_for_time() {
    let heating: String = (0..20).map(|n| format!("0.5,{}\n", f64::from(n).sqrt())).collect();
    assert_eq!(times(&read(format!("u,T\n{heating}")), "u", Rows::ALL), None);
    let ramp: String = (0..20).map(|n| format!("{n},0.5\n")).collect();
    assert_eq!(times(&read(format!("u,y\n{ramp}")), "u", Rows::ALL), None);
}

#[test]
fn dates_run_on_past_midnight_and_a_change_of_offset() {
    for file in [
        "when,u\n2024-02-28 23:59:58,1\n2024-02-28 23:59:59,3\n2024-02-29 00:00:00,2\n2024-02-29 00:00:03,2\n",
        "when,u\n2024/12/31 23:59:58,1\n2024/12/31 23:59:59,3\n2025/1/1 0:00:00,2\n2025/1/1 0:00:03,2\n",
        "when,u\n12/31/2024 11:59:58 PM,1\n12/31/2024 11:59:59 PM,3\n1/1/2025 12:00:00 AM,2\n1/1/2025 12:00:03 AM,2\n",
        "when,u\n2024-03-31T01:59:58+01:00,1\n2024-03-31T01:59:59+01:00,3\n2024-03-31T03:00:00+02:00,2\n2024-03-31T01:00:03Z,2\n",
        "day,at,u\n31.12.24,23:59:58,1\n31.12.24,23:59:59,3\n01.01.25,00:00:00,2\n01.01.25,00:00:03,2\n",
        "when,u\n47:59:58,1\n47:59:59,3\n48:00:00,2\n48:00:03,2\n",
        "when,u\n23:59:58,1\n23:59:59,3\n00:00:00,2\n00:00:03,2\n",
    ] {
        let times = times(&read(file), "u", Rows::ALL).unwrap();
        assert_eq!((steps(&times), times.in_seconds), (vec![1.0, 1.0, 3.0], true), "{file}");
    }
}
