//! The headers of LabVIEW's segments.

use voltrain_io::{Rows, Table};

use crate::times::times;
use crate::{assert_notes, assert_says, read, take};

const ROWS: &str = "|1|4\n|2|5\n";

/// A file in which `|` stands for a tab.
fn file(body: &str) -> Table {
    read(
        format!("LabVIEW Measurement|\nDecimal_Separator|.\nTime|09:00:00\n***End_of_Header***|\n\n{body}")
            .replace('|', "\t"),
    )
}

fn segment(unit: &str, time: &str, x0: f64, step: f64) -> String {
    format!(
        "Channels|2||\nDate|2024/01/01|2024/01/01|\nTime|{time}|{time}|\nY_Unit_Label|{unit}|m|\nX0|{x0}|{x0}|\n\
         Delta_X|{step}|{step}|\n***End_of_Header***||\nX_Value|u|y|Comment\n{ROWS}"
    )
}

fn seconds(table: &Table) -> Vec<f64> {
    times(table, "u", Rows::ALL).unwrap().values
}

#[test]
fn segments_leave_a_gap_in_time_unless_they_follow_on() {
    for (time, x0, start) in [
        ("10:00:00", 1.0, 1.0),
        ("10:00:01.002", 0.0, 1.0),
        ("10:00:01", 1.0, 1.0),
        ("10:00:00", 60.0, 60.0),
        ("10:01:00", 0.0, 60.0),
        ("10:00:00", 0.0, 2.0),
        ("09:00:00", 0.0, 2.0),
    ] {
        let table = file(&(segment("V", "10:00:00", 0.0, 0.5) + &segment("V", time, x0, 0.5)));
        assert_eq!(seconds(&table), [0.0, 0.5, start, start + 0.5], "{time} {x0}");
        assert_eq!(times(&table, "y", "1:3".parse().unwrap()).unwrap().values, [0.5, start]);
        assert_eq!(table.sample_rate(), Some(2.0));
        assert_notes(&table, if start == 1.0 { "joined 2 segments" } else { "1 did not follow on" });
    }
    assert_eq!(file(&segment("V", "10:00:00", 0.0, 2.267574e-5)).sample_rate(), Some(44_100.0));
}

#[test]
fn a_change_of_rate_or_unit_is_refused_only_where_it_is_crossed() {
    let first = segment("V", "10:00:00", 0.0, 0.5);
    let later: Rows = "2:".parse().unwrap();

    let table = file(&(first.clone() + &segment("V", "10:00:00", 1.0, 0.25)));
    assert_says(take(&table, "u"), &["sample rate of `u` changes from 2 Hz to 4 Hz", "--rows 0:2", "--rows 2:"]);
    assert_eq!(table.sample_rate(), None);
    assert_eq!(table.sample_rate_of(&table.select(&["u"]).unwrap(), later), Some(4.0));

    let table = file(&(first + &segment("mV", "10:00:00", 1.0, 0.5)));
    assert_says(take(&table, "y,u"), &["unit of `u` changes from V to mV"]);
    assert_eq!(take(&table, "y").unwrap(), [4.0, 5.0, 4.0, 5.0]);
    let [u] = table.clone().take([&table.select(&["u"]).unwrap()], later).unwrap();
    assert_eq!(u.units, [Some("mV".into())]);
}

#[test]
fn channels_on_other_time_bases_are_not_paired() {
    let table = file("Delta_X|0.5||1|\nX_Value|u|X_Value|y|Comment\n0|1|0|4\n0.5|2|1|5\n1|3|2|6\n");
    assert_says(take(&table, "u,y"), &["`u` has a sample rate of 2 Hz but `y` of 1 Hz"]);
    assert_eq!(table.sample_rate_of(&table.select(&["y"]).unwrap(), Rows::ALL), Some(1.0));
    assert_eq!(times(&table, "y", Rows::ALL).unwrap().values, [0.0, 1.0, 2.0]);

    let staggered = |x0: f64| file(&format!("X0|0|{x0}\nDelta_X|0.5|0.5\nX_Value|u|y|Comment\n{ROWS}"));
    assert_says(take(&staggered(3.0), "u,y"), &["`u` starts at 0 s but `y` at 3 s"]);
    assert_eq!(take(&staggered(0.25), "u,y").unwrap(), [1.0, 2.0, 4.0, 5.0]);
}

#[test]
fn a_placeholder_step_gives_no_rate() {
    let listed = file("Samples|1|\nDelta_X|1.000000|\nX_Value|u|Comment\n0|1\n0.25|5\n0.5|2\n");
    assert_eq!((listed.sample_rate(), seconds(&listed)), (None, vec![0.0, 0.25, 0.5]));

    let sample = |time: &str| format!("Samples|1|\nTime|10:00:0{time}|\nX0|0|\nDelta_X|1|\nX_Value|u|Comment\n|7\n");
    let stamped = file(&["0", "0.25", "0.5"].map(sample).concat());
    assert_eq!((stamped.sample_rate(), seconds(&stamped)), (None, vec![0.0, 0.25, 0.5]));

    let spectrum = file("X_Dimension|Frequency|\nDelta_X|0.5|\nX_Value|u|Comment\n|1\n|2\n");
    assert_eq!((spectrum.sample_rate(), times(&spectrum, "u", Rows::ALL)), (None, None));
}

#[test]
fn special_blocks_hold_no_samples_wherever_they_lie() {
    // Long enough to span the pieces that are parsed in parallel.
    let special =
        format!("***Start_Special***\nPacket_Notes\nDelta_X|9|9\n{}***End_Special***\n", "|8|8\n".repeat(60_000));
    let second = segment("V", "10:00:00", 1.0, 0.5).replace("***End_of", &format!("{special}***End_of"));
    let table = file(&format!("{}{special}{second}|oops|6\n", segment("V", "10:00:00", 0.0, 0.5)));
    assert_eq!(take(&table, "y").unwrap(), [4.0, 5.0, 4.0, 5.0, 6.0]);
    assert_eq!(seconds(&table), [0.0, 0.5, 1.0, 1.5, 2.0]);
    assert_says(take(&table, "u"), &["line 120034 (row 4)"]);
}
